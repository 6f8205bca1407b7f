package proc

import (
	"os"
	"path/filepath"
	"slices"
)

// Scratch makes a folder for files that steer a command, such as those of its gate.
// With a tracker it lies in drover's state, where no agent can write. The caller removes it.
func (s Spec) Scratch(name string) (string, error) {
	if s.Tracker == nil {
		return os.MkdirTemp(s.Getenv("TMPDIR"), "drover-"+name+"-")
	}
	if err := os.MkdirAll(s.Tracker.scratch, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.Tracker.scratch, name)
}

// Self returns a path to this binary that works inside a sandbox, and after an upgrade.
func (s Spec) Self() (string, error) {
	h := s.Tracker
	if h == nil || !runsDeletedBinaries {
		return PinnedExecutable()
	}
	h.copying.Lock()
	defer h.copying.Unlock()
	path := filepath.Join(h.scratch, "drover")
	if h.copied {
		return path, nil
	}
	self, err := executable()
	if err == nil {
		err = os.MkdirAll(h.scratch, 0o700)
	}
	if err == nil {
		err = duplicate(self, path)
	}
	h.copied = err == nil
	return path, err
}

// Reaching returns a spec whose command can also read some paths, and connect to sockets there.
func (s Spec) Reaching(paths ...string) Spec {
	if s.Sandbox != nil {
		s.Sandbox = new(*s.Sandbox)
		for _, path := range paths {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				s.Sandbox.Sockets = append(slices.Clip(s.Sandbox.Sockets), resolved)
			}
		}
	}
	return s
}
