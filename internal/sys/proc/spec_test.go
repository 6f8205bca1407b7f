package proc

import (
	"errors"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/bin/agent", "#!/bin/sh\n", 0o700)
	writeFile(t, dir+"/plain/agent", "#!/bin/sh\n", 0o600)
	writeFile(t, dir+"/folders/agent/file", "", 0o600)
	t.Chdir(dir)
	t.Setenv("PATH", dir+"/bin")

	for _, c := range []struct {
		name, command, dir, path string
		want                     error
	}{
		{"on the PATH", "agent", dir, "/nowhere:" + dir + "/bin", nil},
		{"past what cannot run", "agent", dir, dir + "/folders:" + dir + "/plain:" + dir + "/bin", nil},
		{"absolute", dir + "/bin/agent", "/", "", nil},
		{"relative to the folder", "./agent", dir + "/bin", "", nil},
		{"relative to a relative folder", "./agent", "bin", "", nil},
		{"not on the daemon's PATH", "agent", dir, "", ErrNotFound},
		{"not on a relative PATH", "agent", dir + "/bin", ".::bin", ErrNotFound},
		{"missing", "bin/other", dir, "", ErrNotFound},
		{"empty", "", dir, dir + "/bin", ErrNotFound},
		{"not executable", "agent", dir, dir + "/plain", ErrNotRunnable},
		{"a folder", "./bin", dir, "", ErrNotRunnable},
		{"missing folder", "agent", dir + "/gone", dir + "/bin", ErrNoFolder},
		{"no folder", "agent", "", dir + "/bin", ErrNoFolder},
		{"a file as folder", "agent", dir + "/bin/agent", dir + "/bin", ErrNoFolder},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec := Spec{Command: []string{c.command}, Dir: c.dir, Env: []string{"PATH=" + dir + "/bin", "PATH=" + c.path}}
			path, err := spec.Resolve()
			if !errors.Is(err, c.want) || err == nil && path != dir+"/bin/agent" {
				t.Errorf("got %q, %v; want error %v", path, err, c.want)
			}
		})
	}
}

func TestStartExplainsWhatTheKernelRefuses(t *testing.T) {
	for _, c := range []struct{ name, content, argument, want string }{
		{"unknown format", "\x01\x02\x03\x04", "", "not built for this machine"},
		{"missing interpreter", "#!/nowhere/sh\n", "", "interpreter is missing"},
		{"forbidden interpreter", "#!/\n", "", "permission denied"},
		{"NUL", "#!/bin/sh\n", "a\x00b", "NUL byte"},
		{"huge argument", "#!/bin/sh\n", strings.Repeat("x", 4<<20), "too long"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, dir+"/agent", c.content, 0o700)
			_, err := Start(Spec{Command: []string{"./agent", c.argument}, Dir: dir})
			if !errors.Is(err, ErrNotRunnable) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want ErrNotRunnable with %q", err, c.want)
			}
		})
	}
}
