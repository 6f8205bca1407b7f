package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FastForward moves a branch from one commit to a descendant, and with it the
// work tree that has it checked out. A branch at or past to is a success. The error
// wraps [ErrMoved] if it is elsewhere, and [ErrRefused] if it cannot move without loss.
func (r *Repo) FastForward(ctx context.Context, branch, from, to string) error {
	from, to, err := r.resolveBoth(ctx, from, to)
	if err != nil {
		return err
	}
	unsettled := r.Settle(ctx, branch)
	tip, err := r.tip(ctx, branch)
	if err != nil {
		return err
	} else if tip == "" {
		return errorf(ErrMoved, "the branch %q is gone; create it again at %.12s", branch, to)
	}
	if done, err := r.descends(ctx, tip, to); err != nil || done {
		return err
	}
	if unsettled != nil {
		return unsettled
	} else if tip != from {
		return errorf(ErrMoved, "the branch %q has moved from %.12s to %.12s; merge %.12s into it yourself", branch, from, tip, to)
	}
	if ahead, err := r.descends(ctx, to, from); err != nil {
		return err
	} else if !ahead {
		return errorf(ErrRefused, "%.12s lacks commits of the branch %q; merge it yourself", to, branch)
	}
	return r.advance(ctx, branch, from, to)
}

// advance moves a branch from its tip to a descendant, or in a [Checkout] to any commit.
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

	if err := r.fetchMissing(ctx, to); err != nil {
		return err
	}
	r.fetchLFS(ctx, to)
	next := fmt.Sprintf("run `git merge --ff-only %.12s` there", to)
	switch err = tree.orTakeBack(ctx, from, to, next, func(note *os.File) error { return tree.merge(ctx, note, branch, from, to) }); {
	case said(err, "Not possible to fast-forward"):
		return errorf(ErrMoved, "the branch %q moved at the same moment; merge %.12s into it yourself", branch, to)
	case said(err, "would be overwritten", "would be removed", "would lose", "not uptodate", "unmerged files", "resolve your current index"):
		return tree.refusal(obstacles(err), next)
	default:
		return err
	}
}

func (r *Repo) refusal(obstacles, next string) error {
	return errorf(ErrRefused, "work in %q is in the way (%s); commit or move it, then %s", r.Root, obstacles, next)
}

// obstacles returns the files that a refused merge lists, or else its words.
func obstacles(err error) string {
	if exit, ok := errors.AsType[*exitError](err); ok {
		if _, files, listed := strings.Cut(exit.stderr, ":\n\t"); listed {
			return summarize(strings.ReplaceAll(files, "\n\t", ", "), nil)
		}
		return exit.words
	}
	return err.Error()
}

func (r *Repo) merge(ctx context.Context, note *os.File, branch, from, to string) error {
	if r.source != nil { // The person may have amended or reset the branch, and the checkout follows.
		_, stderr, err := r.exchange(ctx, command{args: []string{"checkout", "--quiet", "--no-overwrite-ignore", "-B", branch, to, "--"}, access: writesFiles, hold: note})
		if !containsAny(stderr, "error: unable to ") { // Git moves the branch even if it could not write a file.
			return err
		}
		return cmp.Or(r.updateRef(ctx, branch, heads+branch, from), error(&exitError{verb: "checkout", stderr: stderr, words: summarize(stderr, r.env)}))
	}
	_, err := r.run(ctx, command{
		args: []string{
			"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to,
		},
		access: writesFiles, hold: note,
		config: []string{"branch." + branch + ".mergeOptions="},
	})
	return err
}
