package review

import (
	"context"
	"fmt"

	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/shellcmd"
)

func (d *executor) verify(ctx context.Context) (reviewrules.Input, error) {
	purpose := forVerifying
	if d.Round.Fix.Head != "" {
		purpose = forFixing
	}
	tree, err := d.checkOut(ctx, purpose)
	if err != nil {
		return nil, err
	}
	if purpose == forFixing {
		if err := d.mustBeAtTheFix(ctx, tree); err != nil {
			return nil, err
		}
		defer d.sweep(context.WithoutCancel(ctx), tree)
	}
	result, err := shellcmd.Command{
		Line: d.Spec.Verify, Dir: tree.Root, Env: d.strangerEnv(), Session: string(d.ID), Tracker: d.Tracker,
		Sandbox: d.sandbox, Place: confine.Place{Dir: tree.Root, From: tree.Source().Root},
		Limit: d.Spec.VerifyTimeout, Masker: d.masker(ctx),
	}.Run(ctx)
	if err != nil {
		return nil, fmt.Errorf("the verify command could not be run: %w", err)
	}
	return reviewrules.Verified{Passed: result.Passed, Ending: result.Ending, Output: result.Output}, nil
}

// mustBeAtTheFix fails if the fixer's branch was moved while the review was stopped.
func (d *executor) mustBeAtTheFix(ctx context.Context, tree *git.Checkout) error {
	head, err := tree.Resolve(ctx, "HEAD")
	if err == nil && head != d.Round.Fix.Head {
		err = fmt.Errorf("the branch %s has moved from the fixer's commit %.10s, which is the one to verify; rename the branch", d.FixerBranch(), d.Round.Fix.Head)
	}
	return err
}

// sweep removes what the verify command wrote, so that it is not taken for the fixer's work. That is safe
// because the inspection found nothing else uncommitted there.
func (d *executor) sweep(ctx context.Context, tree *git.Checkout) {
	if err := tree.Reset(ctx); err != nil {
		d.Service.Log.Warn("cannot remove what the verify command made", "review", d.ID, "error", err)
	}
}
