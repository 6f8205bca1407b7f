// Package sandbox isolates tests that run real agents from the machine that
// they run on: from its network, its logins and the agents installed on it.
package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// A Box is a set of fresh folders that last as long as a test.
type Box struct {
	Home string
	// Work is an empty folder for an agent to work in.
	Work string
	Tmp  string
	// Bin is the whole PATH. It holds links to a few common tools, and so no agent.
	Bin string
}

// New makes a box.
func New(t testing.TB) Box {
	t.Helper()
	root, err := os.MkdirTemp("", "box") //nolint:usetesting // t.TempDir is too long a path for a Unix socket.
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(root)) })
	// Agents report real paths, and the temporary folder may be behind a link.
	resolved, err := filepath.EvalSymlinks(root)
	assert.NoError(t, err)
	folder := func(name string) string {
		path := filepath.Join(resolved, name)
		assert.NoError(t, os.Mkdir(path, 0o700))
		return path
	}
	box := Box{Home: folder("home"), Work: folder("work"), Tmp: folder("tmp"), Bin: folder("bin")}
	for _, tool := range []string{
		"bash", "cat", "chmod", "cp", "cut", "date", "dirname", "echo", "env", "false", "find", "git",
		"grep", "head", "kill", "ls", "mkdir", "mkfifo", "mv", "nohup", "printf", "ps", "rm", "sed",
		"setsid", "sh", "sleep", "sort", "tail", "tee", "test", "touch", "tr", "true", "uname", "wc",
	} {
		if path, err := exec.LookPath(tool); err == nil {
			box.Link(t, tool, path)
		}
	}
	return box
}

// Link puts the program at path on the box's PATH under name.
func (b Box) Link(t testing.TB, name, path string) {
	t.Helper()
	assert.NoError(t, os.Symlink(path, filepath.Join(b.Bin, name)))
}

// Env returns a whole environment, of the box's folders and extra. It inherits nothing.
func (b Box) Env(extra ...string) []string {
	return append([]string{
		"HOME=" + b.Home,
		"TMPDIR=" + b.Tmp,
		"PATH=" + b.Bin,
		"SHELL=" + filepath.Join(b.Bin, "bash"),
		"TZ=UTC",
		"GIT_CONFIG_NOSYSTEM=1",
	}, extra...)
}
