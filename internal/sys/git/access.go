package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitroot"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// An access is what a command may change. Each includes those before it.
type access int

const (
	readOnly access = iota
	// runsFilters lets Git LFS store a file that it is asked to compare.
	runsFilters
	writesObjects
	writesGitDir
	writesFiles
	// signs and reachesRemote are not confined, since they need the person's keys and credentials.
	signs
	reachesRemote
)

// confine grants a command only what it needs, since git runs whatever the
// repository's config names, and an agent may have written that.
func (r *Repo) confine(spec proc.Spec, c command) (proc.Spec, error) {
	if c.access >= signs {
		if r.source != nil || inWorktree(r.Root) {
			return spec, fmt.Errorf("%q is in an agent's worktree, where drover does not use your credentials; go to your own checkout", r.Root)
		}
		return spec, nil
	}
	var write []string
	if c.access != readOnly {
		if err := r.checkPlaces(); err == nil {
			write = r.writable(c.access)
		} else if c.access > runsFilters { // A command that only looks can do without.
			return spec, err
		}
	}
	if c.tree != "" {
		write = append(write, c.tree)
	}
	return r.sandbox.Git(spec, slices.Concat(write, c.write), r.readable)
}

func (r *Repo) writable(a access) []string {
	var paths []string
	switch a {
	case writesFiles:
		paths = []string{r.Root, r.commonDir}
	case writesGitDir:
		paths = []string{r.commonDir}
	case writesObjects:
		paths = []string{filepath.Join(r.commonDir, "objects"), filepath.Join(r.commonDir, "lfs")}
	default:
		paths = []string{filepath.Join(r.commonDir, "lfs")}
	}
	// A link in the place of one would open whatever it leads to.
	return slices.DeleteFunc(paths, func(path string) bool { return !isRealDir(path) })
}

// checkPlaces fails unless the work tree and the git folders belong together. Git
// learns of them from .git, commondir and core.worktree, by which an agent could
// otherwise have any folder opened for writing.
func (r *Repo) checkPlaces() error {
	link := filepath.Join(r.Root, ".git")
	linked := r.gitDir != r.commonDir
	switch {
	case linkTarget(link) != r.gitDir, r.source != nil && !isRealDir(link), !linked && exists(filepath.Join(r.gitDir, "commondir")):
	case linked:
		// Only one who can write the repository can make it name a work tree.
		if filepath.Dir(r.gitDir) == filepath.Join(r.commonDir, "worktrees") && namesTree(r.gitDir, r.Root) {
			return nil
		}
	case r.gitDir == link, filepath.Base(r.gitDir) != ".git": // A .git elsewhere is another work tree's.
		return nil
	}
	return fmt.Errorf("%q and the git folder %q do not belong together, so drover changes neither; "+
		"check its .git, or run `git worktree repair` there", r.Root, r.commonDir)
}

// linkTarget returns the git folder that a .git is, or that it names.
func linkTarget(link string) string {
	if target, ok := strings.CutPrefix(readLine(link), "gitdir: "); ok {
		return locate(filepath.Dir(link), target)
	}
	return locate("", link)
}

// namesTree reports whether git's record of a linked work tree is that of root.
func namesTree(gitDir, root string) bool {
	link := readLine(filepath.Join(gitDir, "gitdir"))
	return link != "" && locate(gitDir, filepath.Dir(link)) == root
}

func topOf(dir string) string {
	top, _ := gitroot.Find(dir)
	return top
}

// isRealDir reports whether path is a folder, with no symbolic link on the way to it.
func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && locate("", path) == path
}
