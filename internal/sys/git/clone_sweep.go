package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/sys/confine"
)

// removing ends the name of a clone that is being removed, so that half of one never passes for a clone.
const removing = ".removing"

// UnusedClones returns the clones that nothing has asked for since a time, that no checkout borrows from, and that
// have no commit which their remote lacks. needed has the folders that must stay anyway.
func UnusedClones(ctx context.Context, before time.Time, needed, env []string, sandbox confine.Sandbox) (unused []string, err error) {
	entries, err := os.ReadDir(sandbox.Home().Clones())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if dir := filepath.Join(sandbox.Home().Clones(), entry.Name()); !slices.Contains(needed, dir) && isUnused(ctx, dir, before, env, sandbox) {
			unused = append(unused, dir)
		}
	}
	return unused, errors.Join(err, ctx.Err())
}

// RemoveClone removes one of [UnusedClones], and reports false if it has been used meanwhile.
func RemoveClone(ctx context.Context, dir string, before time.Time, env []string, sandbox confine.Sandbox) (bool, error) {
	unlock, err := lock(ctx, dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	if !isUnused(ctx, dir, before, env, sandbox) {
		return false, ctx.Err()
	}
	if filepath.Ext(dir) != removing {
		if err := errors.Join(removeAll(dir+removing), os.Rename(dir, dir+removing)); err != nil {
			return false, diskError("remove the clone", err)
		}
		dir += removing
	}
	return true, diskError("remove the clone", removeAll(dir))
}

// isUnused is false of a clone that cannot be read.
func isUnused(ctx context.Context, dir string, before time.Time, env []string, sandbox confine.Sandbox) bool {
	if filepath.Ext(dir) == removing {
		return true
	}
	info, statErr := os.Stat(dir)
	records, recordsErr := allRecords(sandbox.Home())
	r, gitErr := findGit(dir, env, sandbox)
	borrows := func(rec record) bool { return rec.Source.Root == locate("", dir) }
	if errors.Join(statErr, recordsErr, gitErr) != nil || !info.ModTime().Before(before) || slices.ContainsFunc(records, borrows) {
		return false
	}
	gitDir := filepath.Join(dir, ".git")
	if !exists(filepath.Join(gitDir, "HEAD")) { // It was never made.
		return true
	}
	own, err := r.in(location{dir, gitDir, gitDir}).ask(ctx, "rev-list", "--max-count=1", "--branches=drover*", "--not", "--remotes", "--")
	return err == nil && own == ""
}
