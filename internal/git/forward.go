package git

import (
	"context"
	"path/filepath"
	"slices"
)

// FastForward moves a branch from one commit to a descendant, and with it the
// work tree that has it checked out. A branch at or past to is a success. The error
// wraps [ErrMoved] if it is elsewhere, and [ErrRefused] if it cannot move without loss.
func (r *Repo) FastForward(ctx context.Context, branch, from, to string) error {
	from, to, err := r.resolveBoth(ctx, from, to)
	if err != nil {
		return err
	}
	tip, err := r.tip(ctx, branch)
	if err != nil {
		return err
	} else if tip == "" {
		return errorf(ErrMoved, "the branch %q is gone; create it again at %.12s", branch, to)
	}
	if done, err := r.descends(ctx, tip, to); err != nil || done {
		return err
	}
	if tip != from {
		return errorf(ErrMoved, "the branch %q has moved from %.12s to %.12s; merge %.12s into it yourself", branch, from, tip, to)
	}
	if ahead, err := r.descends(ctx, to, from); err != nil {
		return err
	} else if !ahead {
		return errorf(ErrRefused, "%.12s lacks commits of the branch %q; merge it yourself", to, branch)
	}
	return r.advance(ctx, branch, from, to)
}

// advance moves a branch from its tip to a descendant.
func (r *Repo) advance(ctx context.Context, branch, from, to string) error {
	tree, err := r.holder(ctx, branch)
	switch {
	case err != nil:
		return err
	case tree == nil:
		return r.updateRef(ctx, branch, heads+branch, to, from)
	case slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-apply", "sequencer"},
		func(name string) bool { return exists(filepath.Join(tree.gitDir, name)) }):
		return errorf(ErrRefused, "%q is in an unfinished merge, cherry-pick, revert or am; finish or abort that first", tree.Root)
	}

	err = tree.merge(ctx, branch, to)
	if said(err, "would be overwritten") && tree.adoptWritten(ctx, from, to) {
		err = tree.merge(ctx, branch, to)
	}
	switch {
	case said(err, "Not possible to fast-forward"):
		return errorf(ErrMoved, "the branch %q moved at the same moment; merge %.12s into it yourself", branch, to)
	case said(err, "would be overwritten", "would be removed", "would lose", "not uptodate", "unmerged files"):
		return errorf(ErrRefused, "work in %q is in the way (%s); commit or move it, then run `git merge --ff-only %.12s` there",
			tree.Root, wordsOf(err), to)
	}
	return err
}

func (r *Repo) merge(ctx context.Context, branch, to string) error {
	_, err := r.run(ctx, command{
		args: []string{
			"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to,
		},
		config: []string{"branch." + branch + ".mergeOptions="},
	})
	return err
}

// adoptWritten takes up a merge that was killed while it wrote files, which then
// look like local changes. It stages them, but only if none differs from the goal.
func (r *Repo) adoptWritten(ctx context.Context, from, to string) bool {
	work, err := r.Snapshot(ctx)
	if err != nil {
		return false
	}
	wanted, err := r.Changes(ctx, from, to)
	if err != nil {
		return false
	}
	local, err := r.Changes(ctx, from, work)
	if err != nil {
		return false
	}
	staged, err := r.ask(ctx, "diff-index", "--cached", "--name-only", "-z", from, "--")
	if err != nil {
		return false
	}

	goals := make(map[string]Change, len(wanted))
	for _, change := range wanted {
		goals[change.Path] = change
	}
	if slices.ContainsFunc(records(staged), func(path string) bool { return goals[path] != Change{} }) {
		return false
	}
	var written []string
	for _, change := range local {
		switch goal, touched := goals[change.Path]; {
		case change == goal:
			written = append(written, change.Path)
		case touched && change.After != "": // Git removes a file before it writes it.
			return false
		}
	}
	if len(written) == 0 {
		return false
	}
	_, err = r.run(ctx, command{
		args:  []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
		stdin: joinRecords(written),
	})
	return err == nil
}
