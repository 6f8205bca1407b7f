package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A site is the place of a linked work tree, which is whole, half there or absent.
// It is read from the disk, since git's own commands fail on a half-made tree.
type site struct {
	path   string
	gitDir string // git's record of the tree, if it has one
	whole  bool
}

// survey fails if path holds anything but a work tree of this repository, or the remains of one.
func (r *Repo) survey(path string) (site, error) {
	if !filepath.IsAbs(path) {
		return site{}, fmt.Errorf("the checkout's path %q is relative; give an absolute one", path)
	}
	s := site{path: locate("", path)}
	link := filepath.Join(s.path, ".git")
	for _, dir := range r.linkedGitDirs() {
		if locate(dir, readLine(filepath.Join(dir, "gitdir"))) == link {
			s.gitDir = dir
		}
	}
	if entries, err := os.ReadDir(s.path); errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return s, nil
	}
	if s.gitDir != "" {
		target := strings.TrimPrefix(readLine(link), "gitdir: ")
		linked := locate(s.path, target) == locate("", s.gitDir)
		_, err := os.Lstat(filepath.Join(s.gitDir, "index"))
		unfinished := errors.Is(err, fs.ErrNotExist)
		if linked || unfinished && target == "" && !exists(filepath.Join(link, "HEAD")) {
			s.whole = !unfinished
			return s, nil
		}
	}
	return site{}, fmt.Errorf("%q is not a checkout of this repository; move it out of the way", path)
}

// clear removes the tree and git's record. The index goes first and the record
// last, so that what an interruption leaves is known as remains.
func (s site) clear() error {
	doomed := []string{s.path}
	if s.gitDir != "" {
		doomed = []string{filepath.Join(s.gitDir, "index"), s.path, s.gitDir}
	}
	for _, path := range doomed {
		if err := removeAll(path); err != nil {
			return fmt.Errorf("cannot remove the checkout: %w; put that right and try again", err)
		}
	}
	return nil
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

// linkedGitDirs returns git's records of all linked work trees.
func (r *Repo) linkedGitDirs() (dirs []string) {
	parent := filepath.Join(r.commonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // It is missing until there is a first one.
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(parent, entry.Name()))
	}
	return dirs
}

// readLine returns what one of git's one-line files says, or "".
func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe would never end.
		return ""
	}
	content, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(content), "\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
