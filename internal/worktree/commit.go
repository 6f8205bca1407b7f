package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/git"
)

// Committed is what became of a turn's work.
type Committed struct {
	// Branch is where the commits are in the person's repository.
	Branch *drover.Branch
	// Apart and Notes are as in [git.Synced].
	Apart string
	Notes []string
	// InnerRepos are those that an agent made or cloned in the worktree. No commit
	// of it can hold their files.
	InnerRepos []string
}

// Commit commits the uncommitted work, brings the branch into the person's repository,
// and measures it. With an error, it still returns the branch if it can.
func Commit(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox, message string) (done Committed, err error) {
	checkout, err := open(ctx, tree, env, sandbox)
	if err == nil {
		err = checkout.Mend(ctx, tree.Branch)
	}
	if err != nil {
		return done, err
	}
	commitErr := commitOnOwnBranch(ctx, checkout, tree.Branch, message)
	synced, err := checkout.SyncHead(ctx)
	if err != nil {
		return done, errors.Join(commitErr, err)
	}
	size, sizeErr := checkout.Source().Size(ctx, tree.Base, synced.Head)
	inner, innerErr := checkout.InnerRepos(ctx)
	branch := &drover.Branch{
		Name: synced.Branch, Base: tree.Base, Head: synced.Head, Files: size.Files, Insertions: size.Insertions, Deletions: size.Deletions,
	}
	return Committed{branch, synced.Apart, synced.Notes, inner}, cmp.Or(commitErr, sizeErr, innerErr)
}

func commitOnOwnBranch(ctx context.Context, checkout *git.Checkout, own, message string) error {
	switch name, err := checkout.Branch(ctx); {
	case err != nil:
		return err
	case name == "":
		return errors.New("the agent left the worktree on no branch, as in an unfinished rebase")
	case name != own: // What is uncommitted there may be meant for that branch alone.
		dirty, err := checkout.HasWork(ctx)
		if dirty {
			err = fmt.Errorf("the agent switched to branch %s, and drover commits only on %s", name, own)
		}
		return err
	}
	return checkout.CommitAll(ctx, message)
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
	if synced.Apart != "" {
		notes = []string{fmt.Sprintf("The worktree's commits are on branch %s, and not on %s: %s.", synced.Branch, branch, synced.Apart)}
	}
	return append(notes, synced.Notes...), err
}
