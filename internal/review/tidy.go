package review

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// tidy closes a round's sessions, and removes the checkouts that hold no work. Trouble with git is only
// noted, since it must not delay the verdict.
func (d *executor) tidy(ctx context.Context) (reviewrules.Input, error) {
	for _, name := range d.Round.Sessions {
		if _, err := d.Engine.Close(ctx, name); err != nil && !problem.Is(err, drover.ProblemNotFound) {
			return nil, err
		}
	}
	var tidied reviewrules.Tidied
	if d.repo == nil || d.Round.Head == "" {
		return tidied, nil
	}
	if err := errors.Join(d.discard(ctx, forReading), d.discard(ctx, forVerifying), d.tidyFix(ctx, &tidied)); err != nil {
		tidied.Notes = append(tidied.Notes, d.mask(fmt.Sprintf("Not all was removed from %s: %v", d.folder(d.ID), err)))
	}
	return tidied, nil
}

func (d *executor) discard(ctx context.Context, purpose checkout) error {
	tree, err := d.checkoutFor(purpose)
	if err != nil {
		return err
	}
	return tree.Remove(ctx)
}

func (d *executor) tidyFix(ctx context.Context, tidied *reviewrules.Tidied) error {
	fix, branch, source := d.Round.Fix, d.FixerBranch(), d.repo.Source()
	if fix.Threads == nil {
		return nil
	}
	removed, err := d.removeFix(ctx, tidied)
	if err != nil {
		return err
	}
	tip, err := source.Resolve(ctx, "refs/heads/"+branch)
	switch {
	case errors.Is(err, git.ErrUnknown):
		return nil
	case err != nil:
		return err
	case removed && (tip == d.Round.Head || fix.Landed && tip == fix.Head):
		return source.DeleteBranch(ctx, branch, tip)
	case tip != d.Round.Head:
		tidied.Kept = branch
	}
	return nil
}

// removeFix brings the fixer's commits to its branch, and keeps a checkout that holds more.
func (d *executor) removeFix(ctx context.Context, tidied *reviewrules.Tidied) (removed bool, err error) {
	tree, err := d.checkoutFor(forFixing)
	if err != nil {
		return false, err
	}
	if tree.Whole() {
		if err := tree.Mend(ctx, d.FixerBranch()); err != nil {
			return false, err
		}
		synced, err := tree.SyncHead(ctx)
		if err != nil {
			return false, err
		}
		if synced.Branch != d.FixerBranch() {
			tidied.Notes = append(tidied.Notes, "Some of the fixer's commits are on branch "+synced.Branch+".")
		}
		if dirty, err := tree.HasWork(ctx); err != nil {
			return false, err
		} else if dirty {
			tidied.Notes = append(tidied.Notes, "The fixer's uncommitted changes are kept in "+tree.Root+".")
			return false, nil
		}
		if reason := tree.Unshared(ctx); reason != nil {
			tidied.Notes = append(tidied.Notes, d.mask(fmt.Sprintf("The fixer's worktree is kept at %s, since %v.", tree.Root, reason)))
			return false, nil
		}
		keep := worktree.KeptDir(d.Home, fmt.Sprint(d.ID, "-", forFixing, d.Round.Number), d.CreatedAt)
		if err := tree.Keep(ctx, keep); err != nil {
			return false, err
		} else if !worktree.Missing(keep) {
			tidied.Notes = append(tidied.Notes, words.Kept(keep))
		}
	}
	return true, tree.Remove(ctx)
}
