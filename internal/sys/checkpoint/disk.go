package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/git/gitroot"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// rootsOf returns what a checkpoint of dir covers: the checkout that it is in, and
// the git folder of that if it lies elsewhere. A repository of dotfiles in the
// home does not make all of the home a checkout.
func rootsOf(dir string) []string {
	dir = home.Resolve(dir)
	own, _ := os.UserHomeDir()
	top, _ := gitroot.Find(dir)
	if own = home.Resolve(own); top != dir && (top == "/" || pathutil.Within(dir, own) && pathutil.Within(own, top)) {
		return []string{dir}
	}
	if info, err := os.Lstat(filepath.Join(top, ".git")); err == nil && !info.IsDir() {
		if common := commonDirOf(top); common != "" && !pathutil.Within(common, top) {
			return []string{top, common}
		}
	}
	return []string{top}
}

// commonDirOf follows a .git that is a file or a link, but only to a git folder.
func commonDirOf(top string) string {
	read := func(path string) string { return readSmall(os.OpenFile(path, readFlags, 0)) }
	_, common := findGitDirs(top, read)
	common = home.Resolve(common)
	if info, err := os.Stat(filepath.Join(common, "objects")); err != nil || !info.IsDir() || read(filepath.Join(common, "HEAD")) == "" {
		return ""
	}
	return common
}

// findGitDirs returns where a checkout has its HEAD and index, and where its objects and refs.
func findGitDirs(top string, read func(path string) string) (gitDir, commonDir string) {
	from := func(dir, path string) string {
		if path = strings.TrimSpace(path); filepath.IsAbs(path) {
			return home.Resolve(path)
		}
		return filepath.Join(dir, path)
	}
	gitDir = filepath.Join(top, ".git")
	if elsewhere, is := strings.CutPrefix(read(gitDir), "gitdir: "); is {
		gitDir = from(top, elsewhere)
	}
	return gitDir, from(gitDir, read(filepath.Join(gitDir, "commondir")))
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return pathutil.Within(x, y) || pathutil.Within(y, x) })
	})
}

// A disk reaches the files under some roots, and no link leads it out of them. A
// root that is gone has no handle.
type disk map[string]*os.Root

// readFlags keeps an open from waiting on a FIFO.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

var errRootMoved = errors.New("a link or a file has taken its place")

func openDisk(roots []string) (disk, error) {
	d := disk{}
	for _, path := range roots {
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() || home.Resolve(path) != path {
			continue
		}
		if d[path], err = os.OpenRoot(path); err != nil {
			delete(d, path)
			d.close()
			return nil, err
		}
		if opened, err := d[path].Stat("."); err != nil || !os.SameFile(info, opened) {
			d.close()
			return nil, fmt.Errorf("%s: %w", path, errRootMoved)
		}
	}
	return d, nil
}

func (d disk) close() {
	for _, root := range d {
		root.Close()
	}
}

// locate returns the root that has a path, or nil, and the path from there.
func (d disk) locate(path string) (*os.Root, string) {
	for dir, root := range d {
		if pathutil.Within(path, dir) {
			return root, filepath.Join(".", path[len(dir):])
		}
	}
	return nil, ""
}

func (d disk) open(path string, flags int) (*os.File, error) {
	root, name := d.locate(path)
	if root == nil {
		return nil, fs.ErrNotExist
	}
	return root.OpenFile(name, readFlags|flags, 0)
}

// read returns "" for anything but a file of git's size.
func (d disk) read(path string) string { return readSmall(d.open(path, 0)) }

func readSmall(f *os.File, err error) string {
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(f, maxGitFile))
	return string(content)
}
