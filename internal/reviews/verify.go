package reviews

import (
	"context"
	"fmt"

	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/rules/review"
	"github.com/drover-sh/drover/internal/shellcmd"
)

func (d *desk) verify(ctx context.Context) (review.Input, error) {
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
		Line: d.Spec.Verify, Dir: tree.Root, Env: d.strangerEnv(), Session: string(d.ID), Herd: d.Herd,
		Sandbox: d.sandbox, Place: confine.Place{Dir: tree.Root, From: tree.Source().Root},
		Limit: d.Spec.VerifyTimeout, Masker: d.masker(ctx),
	}.Run(ctx)
	if err != nil {
		return nil, fmt.Errorf("the verify command could not be run: %w", err)
	}
	return review.Verified{Passed: result.Passed, Ending: result.Ending, Output: result.Output}, nil
}

// mustBeAtTheFix fails if the fixer's branch was moved while the review was stopped.
func (d *desk) mustBeAtTheFix(ctx context.Context, tree *git.Checkout) error {
	head, err := tree.Resolve(ctx, "HEAD")
	if err == nil && head != d.Round.Fix.Head {
		err = fmt.Errorf("the branch %s has moved from the fixer's commit %.10s, which is the one to verify; rename the branch", d.FixerBranch(), d.Round.Fix.Head)
	}
	return err
}

// sweep keeps what the command made from passing for the fixer's work. The
// inspection has found that nothing else is uncommitted there.
func (d *desk) sweep(ctx context.Context, tree *git.Checkout) {
	if err := tree.Reset(ctx); err != nil {
		d.Service.Log.Warn("cannot remove what the verify command made", "review", d.ID, "error", err)
	}
}
