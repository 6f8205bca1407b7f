package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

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
	if _, err := exec.LookPath("git"); err != nil {
		t.stage.line("This scene needs git, which is not on PATH.")
		return nil
	}
	env := t.gitEnv()
	setUp := exec.CommandContext(ctx, "/bin/sh", "-ec", shopHistory)
	setUp.Dir, setUp.Env = t.project, env
	if output, err := setUp.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot make the demo's repository (%w): %s", err, output)
	}

	review, err := t.client.StartReview(ctx, drover.ReviewRequest{
		Fix: true, Angles: []string{"correctness", "security"}, Verify: verify, Agent: "scripted", Caller: &drover.Caller{Dir: t.project, Env: env},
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

// gitEnv leaves out the person's own git settings, which could sign, or run hooks.
func (t *tour) gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(filepath.Dir(t.project), "home"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=demo", "GIT_AUTHOR_EMAIL=demo@example.com", "GIT_COMMITTER_NAME=demo", "GIT_COMMITTER_EMAIL=demo@example.com",
	}
}
