package cli

import (
	"context"

	"github.com/drover-sh/drover"
)

// shopHistory makes a repository whose branch has a bug.
const shopHistory = `git init -q && git symbolic-ref HEAD refs/heads/main && git commit -q --allow-empty -m 'Open the shop'
git checkout -q -b discounts && mkdir cart && cat > cart/discount.go <<'END'
package cart

// Discounted is a total in cents after a coupon.
func Discounted(total, percent int) int {
	return total - total*percent/100
}
END
git add . && git commit -q -m 'Add discounts'`

func (t *tour) aBranchIsReviewed(ctx context.Context) error {
	const verify = "grep -q 'min(percent' cart/discount.go"
	t.typed("drover review --fix --angles correctness,security --verify %q", verify)
	if !t.hasGit() {
		return nil
	}
	if _, err := t.shell(ctx, shopHistory); err != nil {
		return err
	}
	review, err := t.client.StartReview(ctx, drover.ReviewRequest{
		Fix: true, Angles: []string{"correctness", "security"}, Verify: verify, Agent: "scripted", Caller: t.caller(),
	})
	if err == nil {
		review, err = awaitReview(ctx, t.client, review, newReviewProgress(t.stage, 0).show)
	}
	if t.stage.finish(); err != nil {
		return err
	}
	printReport(t.stage.stream, review)
	t.strayed = t.strayed || review.Verdict != drover.VerdictClean
	return nil
}
