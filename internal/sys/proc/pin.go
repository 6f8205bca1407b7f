package proc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// pinned is the path of this process's own copy of its binary, if it has one.
var pinned atomic.Pointer[string]

// PinnedExecutable is [os.Executable], except in the owner of a [Tracker] on a system
// that cannot run a deleted file. There it names a copy that no upgrade touches.
func PinnedExecutable() (string, error) {
	if path := pinned.Load(); path != nil {
		return *path, nil
	}
	return os.Executable()
}

// pin never fails a daemon, which without the copy is only at an upgrade's mercy.
func pin(path string) {
	if self, err := os.Executable(); err == nil && duplicate(self, path) == nil {
		pinned.Store(&path)
	}
}

// unpin leaves the file, since a hook of the last agents may yet need it.
func unpin() { pinned.Store(nil) }

// duplicate makes a new file each time: macOS kills a program whose file has
// changed since it checked the signature. It makes no hard link, which a `cp`
// over the original would change too.
func duplicate(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
