package reviews

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/rules/review"
)

// tidy ends a round's sessions, and removes whatever holds nobody's work. Trouble
// with git is only noted, since it must not keep a verdict back.
func (d *desk) tidy(ctx context.Context) (review.Input, error) {
	for _, name := range d.Round.Sessions {
		if _, err := d.Engine.Close(ctx, name); err != nil && !isNotFound(err) {
			return nil, err
		}
	}
	var tidied review.Tidied
	if d.repo == nil || d.Round.Head == "" {
		return tidied, nil
	}
	_, readingErr := d.repo.RemoveCheckout(ctx, d.pathOf(forReading), true)
	_, verifyingErr := d.repo.RemoveCheckout(ctx, d.pathOf(forVerifying), true)
	if err := errors.Join(readingErr, verifyingErr, d.tidyFix(ctx, &tidied)); err != nil {
		tidied.Notes = append(tidied.Notes, d.mask(fmt.Sprintf("Not all was removed from %s: %v", d.folder(d.ID), err)))
	}
	return tidied, nil
}

func (d *desk) tidyFix(ctx context.Context, tidied *review.Tidied) error {
	fix, path, branch := d.Round.Fix, d.pathOf(forFixing), d.FixerBranch()
	if fix.Threads == nil {
		return nil
	}
	// The fixer may have committed on a detached head, which only its worktree holds.
	if tree, err := git.Open(ctx, path, d.strangerEnv(), d.sandbox); err == nil && tree.Root == path {
		if head, err := tree.Resolve(ctx, "HEAD"); err == nil && !fix.Landed && d.repo.SetBranch(ctx, branch, head) != nil {
			tidied.Notes = append(tidied.Notes, "The fixer's worktree is kept at "+path+".")
			return nil
		}
	}
	removed, err := d.repo.RemoveCheckout(ctx, path, false)
	if err != nil {
		return err
	}
	tip, err := d.repo.Resolve(ctx, "refs/heads/"+branch)
	switch {
	case errors.Is(err, git.ErrUnknown):
		return nil
	case err != nil:
		return err
	case !removed:
		tidied.Notes = append(tidied.Notes, "The fixer's uncommitted changes are kept in "+path+".")
	case tip == d.Round.Head || fix.Landed && tip == fix.Head:
		return d.repo.DeleteBranch(ctx, branch, tip)
	}
	if tip != d.Round.Head {
		tidied.Kept = branch
	}
	return nil
}
