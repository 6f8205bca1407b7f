package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover/internal/sys/git"
)

// Scratch makes a throwaway checkout of a commit, with its submodules and its set-up. It
// replaces whatever is at path. After an error there is nothing to remove.
func Scratch(ctx context.Context, repo *git.Repo, path, commit string, p Preparer) (checkout *git.Checkout, remove func(), err error) {
	if checkout, err = repo.CheckoutAt(path); err != nil && filepath.IsAbs(path) && os.RemoveAll(path) == nil {
		checkout, err = repo.CheckoutAt(path)
	}
	if err != nil {
		return nil, nil, err
	}
	made := checkout
	remove = func() { _ = made.Remove(context.WithoutCancel(ctx)) } // What stays is replaced the next time.
	if p.Starting == nil {
		p.Starting = func(string) {}
	}
	if p.Note == nil {
		p.Note = func(string) {}
	}
	if err = checkout.Remove(ctx); err == nil {
		err = checkout.Make(ctx, commit, git.CheckoutOptions{})
	}
	if err == nil {
		err = p.Prepare(ctx, checkout)
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return checkout, remove, nil
}
