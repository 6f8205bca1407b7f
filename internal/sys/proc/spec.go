// Package proc runs an agent under a keeper: this same binary, run again as a
// subreaper, which ends all its descendants when the daemon's pipe closes.
//
// If the keeper itself is killed, the kernel kills the agent, and the agent's
// tools are found by a mark in their environment: by [Process.Wait] if the
// daemon lives, and otherwise by the next daemon's [OpenTracker].
package proc

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// The reasons why a [Spec] cannot run.
var (
	ErrNoFolder    = errors.New("cannot work in the folder")
	ErrNotFound    = errors.New("cannot find the program")
	ErrNotRunnable = errors.New("cannot run the program")
)

// A Spec is a command to run.
type Spec struct {
	// Command is the program and its arguments. A bare name is looked up on
	// the PATH in Env, not on the daemon's.
	Command []string
	Dir     string
	// Env is the whole environment, as NAME=value. A later entry wins.
	Env []string
	// Tracker, if set, lets a later daemon end whatever this command leaves behind.
	Tracker *Tracker
	// Sandbox, if set, confines the command. The keeper stays outside it.
	Sandbox *sandbox.Profile
	// Finish is how long the command may go on once it is to end, as when the daemon dies. It is a few seconds at most.
	Finish time.Duration
	// Hold, if set without a Tracker, stays open until the command is gone, and with it any lock on that file.
	Hold *os.File
}

// Getenv returns the value that the command would see for a variable.
func (s Spec) Getenv(name string) string {
	for _, entry := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Environ returns Env with one entry for each name.
func (s Spec) Environ() []string { return lastOfEach(s.Env) }

// Resolve checks the folder and returns the program's absolute path. A
// relative path with a slash starts at Dir. Relative PATH entries are ignored,
// so that a repository cannot supply its own agent. An error wraps
// [ErrNoFolder], [ErrNotFound] or [ErrNotRunnable].
func (s Spec) Resolve() (path string, err error) {
	dir, err := s.folder()
	if err != nil {
		return "", err
	}
	if len(s.Command) == 0 || s.Command[0] == "" {
		return "", fmt.Errorf("%w: the command is empty", ErrNotFound)
	}
	path = s.Command[0]
	if !strings.Contains(path, "/") {
		return s.search(path)
	}
	if !filepath.IsAbs(path) {
		path = dir + "/" + strings.TrimPrefix(path, "./") // Join would misread ".." after a symlink.
	}
	if err := checkProgram(path); err != nil {
		return "", err
	}
	return path, nil
}

// folder checks Dir and returns it as an absolute path.
func (s Spec) folder() (string, error) {
	info, err := os.Stat(s.Dir)
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case !info.IsDir():
		err = unix.ENOTDIR
	default:
		err = unix.Access(s.Dir, unix.X_OK)
	}
	if err != nil {
		return "", fmt.Errorf("%w %q: %w", ErrNoFolder, s.Dir, err)
	}
	if filepath.IsAbs(s.Dir) {
		return s.Dir, nil
	}
	return filepath.Abs(s.Dir)
}

// search does as a shell does: a file that cannot run is passed over, and is
// the error only if no later one can.
func (s Spec) search(name string) (string, error) {
	var unrunnable error
	for _, dir := range filepath.SplitList(s.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		err := checkProgram(path)
		if err == nil {
			return path, nil
		}
		unrunnable = cmp.Or(unrunnable, err)
	}
	return "", cmp.Or(unrunnable, fmt.Errorf("%w %q on PATH", ErrNotFound, name))
}

func checkProgram(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR):
		return fmt.Errorf("%w %q", ErrNotFound, path)
	case err != nil:
		return fmt.Errorf("%w %q: %w", ErrNotRunnable, path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%w %q: it is not a file", ErrNotRunnable, path)
	case unix.Access(path, unix.X_OK) != nil:
		return fmt.Errorf("%w %q: it is not executable", ErrNotRunnable, path)
	}
	return nil
}

// explain says why the kernel refused to run the program at path.
func (s Spec) explain(path string, errno unix.Errno) error {
	if _, err := s.Resolve(); err != nil {
		return err
	}
	switch errno {
	case unix.ENOENT:
		return fmt.Errorf("%w %q: its interpreter is missing", ErrNotRunnable, path)
	case unix.ENOEXEC:
		return fmt.Errorf("%w %q: it is not built for this machine, or lacks a #! line", ErrNotRunnable, path)
	case unix.EINVAL:
		return fmt.Errorf("%w %q: an argument or a variable holds a NUL byte", ErrNotRunnable, path)
	case unix.EAGAIN, unix.ENOMEM, unix.EMFILE, unix.ENFILE:
		return fmt.Errorf("start %q: %w", path, errno) // The machine's fault, not the program's.
	default:
		return fmt.Errorf("%w %q: %w", ErrNotRunnable, path, errno)
	}
}

// lastOfEach keeps the last entry for each name, because programs disagree on
// which of two entries counts.
func lastOfEach(env []string) []string {
	var kept []string
	seen := make(map[string]bool, len(env))
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
