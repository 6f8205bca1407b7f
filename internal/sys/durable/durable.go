// Package durable writes small files so that they outlive a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const draftPrefix = ".new-"

// WriteFile replaces path with an owner-only file. After any crash, path holds
// either all of the old content or all of the new.
func WriteFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	// The new name lasts only once its folder is synced.
	return Sync(filepath.Dir(path))
}

// Sweep removes what a process that was killed in [WriteFile] has left in a folder. Nobody may be writing there.
func Sweep(dir string) (err error) {
	drafts, _ := fs.Glob(os.DirFS(dir), draftPrefix+"*") // The pattern is valid.
	for _, name := range drafts {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}

// Sync writes a file, or the names in a folder, through to the disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
