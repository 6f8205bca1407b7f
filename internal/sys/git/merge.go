package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// MergeAll returns a commit that has all of some commits. No ref leads to it, and no work tree is touched.
func (r *Repo) MergeAll(ctx context.Context, commits []string, message string) (merged string, err error) {
	merged = commits[0]
	for _, next := range commits[1:] {
		base, err := r.MergeBase(ctx, merged, next)
		switch {
		case err != nil:
			return "", err
		case base == merged:
			merged = next
		case base != next:
			ours := merged
			if merged, err = r.mergeApart(ctx, base, merged, next, message); errors.Is(err, ErrRefused) {
				return "", errorf(ErrRefused, "commits %.10s and %.10s conflict", ours, next)
			} else if err != nil {
				return "", err
			}
		}
	}
	return merged, nil
}

// mergeApart makes a merge commit, and touches no work tree, so that a kill leaves
// nothing half done. If there is a conflict, the error is [ErrRefused].
func (r *Repo) mergeApart(ctx context.Context, base, theirs, ours, message string) (string, error) {
	if err := r.fetchMissing(ctx, base, theirs); err != nil {
		return "", err
	}
	scratch, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := r.useIndex(filepath.Join(scratch, "index"), writesObjects, notSparse)
	index.tree = filepath.Join(scratch, "tree")
	if err := os.Mkdir(index.tree, 0o700); err != nil {
		return "", diskError("make a temporary folder", err)
	}
	if index.run(ctx, "read-tree", "-i", "-m", "--aggressive", base, theirs, ours); index.err != nil {
		return "", index.err
	}
	index.run(ctx, "merge-index", "-q", "git-merge-one-file", "-a")
	tree := strings.TrimSpace(index.run(ctx, "write-tree"))
	if _, failed := errors.AsType[*exitError](index.err); failed {
		return "", ErrRefused
	} else if index.err != nil {
		return "", index.err
	}
	return r.commitTree(ctx, tree, message+"\n", theirs, ours)
}
