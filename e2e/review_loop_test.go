package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover"
)

func TestReviewFixesABranch(t *testing.T) {
	a := newAuthor(t, cast{})
	reviewed := a.repo.Head()
	review := a.review(0, "--fix", "--angles", "correctness,security", "--verify", "! grep BUG app.txt")
	a.equal(drover.VerdictClean, review.Verdict)
	a.equal(promptCounts{"correctness": 2, "security": 2, "judge": 1, "fixer": 1}, a.asked())
	a.equal(1, len(review.Findings))
	a.equal([]string{a.repo.Head(), a.repo.Head(), reviewed}, []string{review.Head, review.Findings[0].FixingCommit, a.repo.Run("rev-parse", "HEAD^")})
	a.equal("one\nfine\n", a.read("app.txt"))
	a.equal("", a.repo.Run("status", "--porcelain"))
	a.contains(a.prompts("*.1.fixer")[0], "F1", "A bug is here.")
	a.leftNothingBut()
}
