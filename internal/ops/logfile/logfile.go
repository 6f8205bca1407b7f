// Package logfile keeps the daemon's log within bounds.
package logfile

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Limits bound a log to Size bytes, in each of 1+Old files.
type Limits struct {
	Size int64
	Old  int
}

// A File is a log that rotates itself. It is safe for concurrent use.
type File struct {
	path      string
	limits    Limits
	followers []int

	mu      sync.Mutex
	current *os.File
}

// Open appends to the log at path. The descriptors in followers are kept pointing
// at the current file, since the runtime writes a panic straight to stderr.
func Open(path string, limits Limits, followers ...int) (*File, error) {
	file, err := create(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, limits: limits, followers: followers}
	f.use(file)
	return f, nil
}

func create(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // Not every file system has modes.
	}
	return file, nil
}

func (f *File) use(file *os.File) {
	for _, fd := range f.followers {
		_ = unix.Dup2(int(file.Fd()), fd) // It then stays on the older file.
	}
	if f.current != nil {
		f.current.Close()
	}
	f.current = file
}

// Write keeps a line in one file. A line that the disk refuses is lost, and the
// next is tried afresh.
func (f *File) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.makeRoom(int64(len(line))); err != nil {
		return 0, err
	}
	return f.current.Write(line)
}

// makeRoom asks the disk each time, since others append to the file, and a person
// may move or delete it.
func (f *File) makeRoom(size int64) error {
	open, err := f.current.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(f.path); err != nil || !os.SameFile(open, named) {
		if file, err := create(f.path); err == nil {
			f.use(file)
			return nil
		}
	}
	if open.Size() == 0 || open.Size()+size <= f.limits.Size {
		return nil
	}
	if f.rotate() != nil {
		// The latest lines are worth more than the earlier ones.
		return f.current.Truncate(0)
	}
	return nil
}

// rotate makes the new file first, so that a disk with no room for it moves nothing.
func (f *File) rotate() error {
	next, err := create(f.path + ".new")
	if err != nil {
		return err
	}
	for n := f.limits.Old; n > 1; n-- {
		_ = os.Rename(f.old(n-1), f.old(n)) // A young log has none.
	}
	if err = os.Rename(f.path, f.old(1)); err == nil {
		err = os.Rename(next.Name(), f.path)
	}
	if err != nil {
		return errors.Join(err, next.Close(), os.Remove(next.Name()))
	}
	f.use(next)
	return nil
}

func (f *File) old(n int) string { return fmt.Sprintf("%s.%d", f.path, n) }

// Close leaves the followers open.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current.Close()
}
