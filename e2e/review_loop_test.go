package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewFixesABranch(t *testing.T) {
	a := newAuthor(t, cast{})
	reviewed := a.Repo.Head()
	// What the command leaves running or lying about holds nothing up.
	review := a.review(0, "--fix", "--angles", "correctness,security", "--verify", "sleep 600 & touch built; ! grep BUG app.txt")
	assert.Equal(a, []any{drover.VerdictClean, true, 1}, []any{review.Verdict, review.Verified, len(review.Findings)})
	assert.Equal(a, promptCounts{"correctness": 2, "security": 2, "judge": 1, "fixer": 1}, a.Asked())
	assert.Equal(a, []string{a.Repo.Head(), a.Repo.Head(), reviewed}, []string{review.Head, review.Findings[0].FixingCommit, a.Repo.Run("rev-parse", "HEAD^")})
	assert.Equal(a, "one\nfine\n", a.read("app.txt"))
	assert.Equal(a, "", a.Repo.Run("status", "--porcelain"))
	assert.Contains(a, a.Prompts("*.1.fixer")[0], "F1", "A bug is here.")
	a.LeftNothingBut()
}

func TestReviewNamesTheBranchOfFixesThatTheHeadMovedAwayFrom(t *testing.T) {
	a := newAuthor(t, cast{Fixer: "gate fixer; fix"})
	id := a.beginReview("--fix", "--rounds", "2")
	a.AwaitGate("fixer")
	late := a.Repo.CommitFile("late.txt", "mine\n")
	a.OpenGate("fixer")
	review := a.reviewFrom(1, "wait", id)
	assert.Equal(a, []any{drover.VerdictNotConverged, 2, late, 1}, []any{review.Verdict, review.Rounds, a.Repo.Head(), len(review.Findings)})
	assert.Equal(a, drover.FindingOpen, review.Findings[0].Status)
	a.LeftNothingBut("drover/" + id + "-fix1")
	assert.Contains(a, a.exits(0, "show", id).stdout.String(), "drover/"+id+"-fix1")
}

func TestReviewKeepsAFixersDetachedCommit(t *testing.T) {
	a := newAuthor(t, cast{Fixer: "git switch -q --detach; fix > /dev/null; echo Done."})
	review := a.review(1, "--fix")
	assert.Equal(a, "one\nfine", a.Repo.Run("show", "drover/"+string(review.ID)+"-fix1:app.txt"))
	assert.Contains(a, a.exits(0, "show", string(review.ID), "--format", "markdown").stdout.String(), string(review.ID)+"-fix1")
	a.LeftNothingBut(string(review.Branch))
}
