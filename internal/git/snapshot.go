package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dirt is the uncommitted work in a work tree. Ignored files are not work.
type Dirt struct {
	// Tracked is set by any change, staged or not, to a file that git knows.
	Tracked   bool
	Untracked bool
}

// Dirt looks for uncommitted work, though not inside submodules.
func (r *Repo) Dirt(ctx context.Context) (Dirt, error) {
	return r.dirt(ctx, "--ignore-submodules=dirty")
}

func (r *Repo) dirt(ctx context.Context, submodules string) (dirt Dirt, err error) {
	entries, err := r.status(ctx, "--untracked-files=normal", submodules)
	for _, entry := range entries {
		if strings.HasPrefix(entry, "??") {
			dirt.Untracked = true
		} else {
			dirt.Tracked = true
		}
	}
	return dirt, err
}

func (r *Repo) status(ctx context.Context, options ...string) ([]string, error) {
	out, err := r.run(ctx, command{args: append([]string{"status", "--porcelain", "-z", "--no-renames"}, options...), access: runsFilters})
	return records(out), err
}

// Snapshot returns a commit on top of HEAD that holds all uncommitted work, or
// HEAD if there is none. The same work gives the same commit. No ref leads to it.
func (r *Repo) Snapshot(ctx context.Context) (commit string, err error) {
	out, err := r.ask(ctx, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--")
	if err != nil {
		return "", err
	}
	seconds, head, _ := strings.Cut(out, " ")
	tree, err := r.writeWorkTree(ctx, head)
	if err != nil {
		return "", err
	}
	if committed, err := r.Tree(ctx, head); err != nil {
		return "", err
	} else if tree == committed {
		return head, nil
	}

	var env []string
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=drover", role+"_EMAIL=drover@localhost", role+"_DATE=@"+seconds+" +0000")
	}
	out, err = r.run(ctx, command{
		args:   []string{"commit-tree", "--no-gpg-sign", "-p", head, "-m", "Snapshot uncommitted work", tree},
		config: []string{"i18n.commitEncoding=UTF-8"},
		access: writesObjects,
		env:    env,
	})
	return strings.TrimSpace(out), err
}

// writeWorkTree stores the work tree through a copy of the index, which knows
// what is sparse, what was added though ignored, and what need not be read again.
func (r *Repo) writeWorkTree(ctx context.Context, head string) (tree string, err error) {
	scratch, err := newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := r.useIndex(filepath.Join(scratch, "index"), writesObjects, "core.safecrlf=false")

	if err := r.copyIndex(scratch); errors.Is(err, fs.ErrNotExist) {
		index.run(ctx, "read-tree", head)
	} else if err != nil {
		return "", fmt.Errorf("cannot copy git's index: %w; put that right and try again", err)
	}
	return index.stageAll(ctx, nil)
}

// stageAll adds all uncommitted work but some untracked files, and returns the tree.
func (x *sideIndex) stageAll(ctx context.Context, leaveOut map[string]bool) (tree string, err error) {
	if x.run(ctx, "ls-files", "--unmerged") != "" {
		return "", errorf(ErrRefused, "%q has unresolved conflicts; resolve them, or abort the merge", x.repo.Root)
	}
	x.run(ctx, "add", "--update")
	untracked := records(x.run(ctx, "ls-files", "-z", "--others", "--exclude-standard"))
	// Only a repository inside this one is listed as a folder, and its work is its own.
	untracked = slices.DeleteFunc(untracked, func(path string) bool { return strings.HasSuffix(path, "/") || leaveOut[path] })
	x.feed(ctx, untracked, "update-index", "--add", "--remove", "--replace")
	tree = strings.TrimSpace(x.run(ctx, "write-tree"))
	return tree, x.err
}

// copyIndex copies the index into a folder.
func (r *Repo) copyIndex(dir string) error {
	from, err := r.openDir(r.gitDir)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	return copyKeepingTime(from, to, "index")
}

func newScratch() (string, error) {
	dir, err := os.MkdirTemp("", "drover-git-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder: %w; check TMPDIR and the free space", err)
	}
	return filepath.Abs(dir)
}
