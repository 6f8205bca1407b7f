package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// Exists reports whether a worktree may still be on the disk.
func Exists(tree *drover.Worktree) bool {
	return tree != nil && !tree.Removed && !Missing(tree.Path)
}

// Check says which work would keep [Remove] from removing a worktree, and changes nothing.
func Check(ctx context.Context, tree *drover.Worktree, env []string, sandbox confine.Sandbox) error {
	if !Exists(tree) {
		return nil
	}
	checkout, err := open(ctx, *tree, env, sandbox)
	if err != nil || !checkout.Whole() {
		return err
	}
	return holdsNoWork(ctx, checkout)
}

// Remove removes a worktree, and its branch if that has no commit of its own. If
// work would be lost, its error says which and nothing is removed. The files that are
// left out of commits go to the folder keep, which is made only if there are any.
func Remove(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox, keep string) error {
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil && tree.Repo != "" && Missing(tree.Path) {
		return nil // The clone never came.
	} else if err != nil {
		return err
	}
	if checkout.Whole() { // Otherwise no agent has been in it.
		if err := checkout.Mend(ctx, tree.Branch); err != nil {
			return err
		}
		if err := checkout.Leave(ctx); err != nil {
			return err
		}
		if err := holdsNoWork(ctx, checkout); err != nil {
			return err
		}
		if err := checkout.Keep(ctx, keep); err != nil {
			return err
		}
	}
	if err := checkout.Remove(ctx); err != nil {
		return err
	}
	if tree.Base != "" {
		_ = checkout.Source().DeleteBranch(ctx, tree.Branch, tree.Base) // One that has moved, or is in use, stays.
	}
	return nil
}

// Discard removes a worktree and its branch, with all the work that they hold. If the
// branch is checked out elsewhere, it fails and removes nothing.
func Discard(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) error {
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil && tree.Repo != "" && Missing(tree.Path) {
		return nil // The clone never came.
	} else if err != nil {
		return err
	}
	if tree.Base == "" { // A branch of that name is not the worktree's.
		return checkout.Remove(ctx)
	}
	source := checkout.Source()
	if dir, err := source.Holder(ctx, tree.Branch); err != nil {
		return err
	} else if dir != "" && dir != checkout.Root {
		return fmt.Errorf("the branch %s is checked out in %s; switch that to another", tree.Branch, dir)
	}
	if err := checkout.Remove(ctx); err != nil {
		return err
	}
	tip, err := source.Tip(ctx, tree.Branch)
	if err != nil || tip == "" {
		return err
	}
	return source.DeleteBranch(ctx, tree.Branch, tip)
}

func holdsNoWork(ctx context.Context, checkout *git.Checkout) error {
	if err := checkout.Unshared(ctx); err != nil {
		return err
	}
	branch, branchErr := checkout.Branch(ctx)
	dirty, dirtErr := checkout.HasWork(ctx)
	switch err := errors.Join(branchErr, dirtErr); {
	case err != nil:
		return err
	case dirty:
		return errors.New("it has uncommitted changes")
	case branch == "":
		return errors.New("it is on no branch, so its commits could be lost")
	}
	return nil
}
