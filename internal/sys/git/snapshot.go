package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Snapshot returns a commit on top of HEAD that holds the uncommitted work, less what is
// left out, or HEAD if there is none. The same work gives the same commit. No ref leads to it.
func (r *Repo) Snapshot(ctx context.Context) (commit string, err error) {
	out, err := r.ask(ctx, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--")
	if err != nil {
		return "", err
	}
	seconds, head, _ := strings.Cut(out, " ")
	u, err := r.Uncommitted(ctx)
	if err != nil {
		return "", err
	}
	tree, err := r.writeWorkTree(ctx, head, u)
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
func (r *Repo) writeWorkTree(ctx context.Context, head string, u Uncommitted) (tree string, err error) {
	scratch, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := r.useIndex(filepath.Join(scratch, "index"), writesObjects, "core.safecrlf=false")

	if err := r.copyIndex(scratch); errors.Is(err, fs.ErrNotExist) {
		index.run(ctx, "read-tree", head)
	} else if err != nil {
		return "", diskError("copy git's index", err)
	}
	return index.stageWork(ctx, u)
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
