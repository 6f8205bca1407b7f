package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// Committed is what became of a turn's work.
type Committed struct {
	// Branch is where the commits are in the person's repository.
	Branch *drover.Branch
	// Apart and Notes are as in [git.Synced].
	Apart string
	Notes []string
	// LeftOut is a summary.
	LeftOut []drover.LeftOut
	// AsChecked is set if the branch's head holds exactly what the turn's check saw.
	AsChecked bool
}

// A Turn is the work that is to be committed.
type Turn struct {
	Message string
	// Completed is set if the agent is done. Only then do the conflicts of [BeginMerge] count as resolved.
	Completed bool
	// Checked is the [Content] that passed a check, if any did.
	Checked string
}

// Commit commits the uncommitted work, brings the branch into the person's repository,
// and measures it. last is the branch as the message before left it. With an error,
// it still returns the branch if it can.
func Commit(ctx context.Context, tree drover.Worktree, last drover.Branch, env []string, sandbox confine.Sandbox, turn Turn) (done Committed, err error) {
	checkout, err := open(ctx, tree, env, sandbox)
	if err == nil {
		err = checkout.Mend(ctx, tree.Branch)
	}
	if err != nil {
		return done, err
	}
	leftOut, commitErr := commitOnOwnBranch(ctx, checkout, tree.Branch, turn)
	synced, err := checkout.SyncHead(ctx)
	if err != nil {
		return done, errors.Join(commitErr, err)
	}
	branch, measureErr := measure(ctx, checkout, tree, synced, last)
	held, heldErr := checkout.HeldIn(ctx, synced.Head)
	if leftOut = append(leftOut, held...); commitErr == nil && heldErr == nil {
		heldErr = checkout.NoteHeld(ctx, leftOut)
	}
	done = Committed{Branch: &branch, Apart: synced.Apart, Notes: synced.Notes, LeftOut: holdback.Summary(leftOut)}
	if turn.Checked != "" {
		content, _ := checkout.Source().Tree(ctx, synced.Head)
		done.AsChecked = content == turn.Checked
	}
	return done, cmp.Or(commitErr, measureErr, heldErr)
}

func measure(ctx context.Context, checkout *git.Checkout, tree drover.Worktree, synced git.Synced, last drover.Branch) (drover.Branch, error) {
	base, baseErr := checkout.OwnBase(ctx, tree.Base, synced.Head, git.Span{From: last.Base, To: last.Head})
	size, sizeErr := checkout.Source().Size(ctx, base, synced.Head)
	return drover.Branch{
		Name: synced.Branch, Base: base, Head: synced.Head, Files: size.Files, Insertions: size.Insertions, Deletions: size.Deletions,
	}, cmp.Or(baseErr, sizeErr)
}

func commitOnOwnBranch(ctx context.Context, checkout *git.Checkout, own string, turn Turn) ([]drover.LeftOut, error) {
	switch name, err := checkout.Branch(ctx); {
	case err != nil:
		return nil, err
	case name == "":
		return nil, errors.New("the agent left the worktree on no branch, as in an unfinished rebase")
	case name != own: // What is uncommitted there may be meant for that branch alone.
		left, err := checkout.Uncommitted(ctx)
		if left.Dirt != (git.Dirt{}) {
			err = fmt.Errorf("the agent switched to branch %s, and drover commits only on %s", name, own)
		}
		return left.LeftOut, err
	}
	if turn.Completed {
		if err := checkout.AcceptResolutions(ctx); err != nil {
			return nil, err
		}
	}
	return checkout.CommitAll(ctx, checkout.HoldBack().Mask(turn.Message))
}

// Sync brings the commits of a worktree and of the person's repository together
// between turns. It returns sentences on what the person should know.
func Sync(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) (notes []string, err error) {
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil || !checkout.Whole() {
		return nil, err
	}
	return catchUp(ctx, checkout, tree.Branch)
}

func catchUp(ctx context.Context, checkout *git.Checkout, branch string) (notes []string, err error) {
	if err := checkout.Mend(ctx, branch); err != nil {
		return nil, err
	}
	synced, err := checkout.Sync(ctx)
	return notesOf(synced, branch), err
}

func notesOf(synced git.Synced, branch string) (notes []string) {
	if synced.Apart != "" {
		notes = []string{fmt.Sprintf("The worktree's commits are on branch %s, and not on %s: %s.", synced.Branch, branch, synced.Apart)}
	}
	return append(notes, synced.Notes...)
}
