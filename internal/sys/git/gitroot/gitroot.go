// Package gitroot finds the top of a work tree without running git.
package gitroot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Find returns the top of the work tree that dir is in, or else dir.
func Find(dir string) (top string, found bool) {
	for top = dir; !Is(top); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return dir, false
		}
	}
	return top, true
}

// Is reports whether dir has a .git that is a repository or may lead to one. An empty folder of that name is
// neither: Codex's sandbox makes them as mount points, in /tmp too. A damaged repository counts, so that it stays guarded.
func Is(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || slices.ContainsFunc([]string{"HEAD", "config", "objects"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git", name))
		return !errors.Is(err, fs.ErrNotExist)
	}))
}
