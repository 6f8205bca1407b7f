package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// maxLine bounds one of git's one-line files.
const maxLine = 64 << 10

// openDir opens one of the repository's git folders. An agent may have put links
// there, and the daemon is not confined, so it goes through an [os.Root].
func (r *Repo) openDir(dir string) (*os.Root, error) {
	if dir != filepath.Join(r.Root, ".git") {
		return os.OpenRoot(dir)
	}
	tree, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	return tree.OpenRoot(".git")
}

// openRegular does not wait on a pipe, and refuses it.
func openRegular(open func(string, int, fs.FileMode) (*os.File, error), name string) (*os.File, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%q is not a regular file", file.Name()), err, file.Close())
	}
	return file, nil
}

// replaceFile writes a file whole or not at all, and never through what is in its place.
func replaceFile(dir *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	draft := name + ".drover"
	if err := errors.Join(dir.MkdirAll(filepath.Dir(name), 0o777), dir.RemoveAll(draft)); err != nil {
		return err
	}
	file, err := dir.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, dir.Remove(draft))
	}
	return dir.Rename(draft, name)
}

// copyKeepingTime keeps the time, from which git knows which entries of an index it cannot trust.
func copyKeepingTime(from, to *os.Root, name string) error {
	file, err := openRegular(from.OpenFile, name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := replaceFile(to, name, info.Mode().Perm(), file); err != nil {
		return err
	}
	return to.Chtimes(name, time.Time{}, info.ModTime())
}

// writeGitFile replaces a file in the work tree's own git folder.
func (r *Repo) writeGitFile(name, content string) error {
	dir, err := r.openDir(r.gitDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return replaceFile(dir, name, 0o666, strings.NewReader(content))
}

// readLine returns what one of git's one-line files says, or "".
func readLine(path string) string {
	file, err := openRegular(os.OpenFile, path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxLine))
	return strings.TrimSuffix(string(content), "\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isVacant reports whether nothing is at path, or only an empty folder.
func isVacant(path string) bool {
	entries, err := os.ReadDir(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

// removeAll also removes read-only folders, which some build tools make.
func removeAll(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}

// diskError words a failure of the file system, if there was one.
func diskError(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w; put that right and try again", doing, err)
}
