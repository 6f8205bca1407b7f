package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewKeepsAFixersDetachedCommit(t *testing.T) {
	a := newAuthor(t, cast{fixer: "git switch -q --detach; fix > /dev/null; echo Done."})
	review := a.review(1, "--fix")
	assert.Equal(a, "one\nfine", a.repo.Run("show", "drover/"+string(review.ID)+"-fix1:app.txt"))
	assert.Contains(a, a.exits(0, "show", string(review.ID), "--format", "markdown").stdout.String(), string(review.ID)+"-fix1")
	a.leftNothingBut(string(review.Branch))
}

func TestReviewVerifiesTheCommitThatItLands(t *testing.T) {
	t.Parallel()
	stopInVerify := func(t *testing.T) (a *author, id, branch string) {
		a = newAuthor(t, cast{})
		id = a.beginReview("--fix", "--verify", "cat app.txt > "+a.stage+"/verified; cd "+a.stage+"; test -e at-verify || { touch at-verify; sleep 600; }")
		a.awaitGate("verify")
		return a, id, string(a.reviewFrom(0, "stop", id).Branch)
	}
	t.Run("though its branch was deleted", func(t *testing.T) {
		a, id, branch := stopInVerify(t)
		a.repo.Run("branch", "-D", branch)
		a.exits(0, "resume", id)
		a.reviewFrom(0, "wait", id)
		assert.Equal(a, "one\nfine\n", a.read(a.stage+"/verified"))
		a.leftNothingBut()
	})
	t.Run("or lands nothing", func(t *testing.T) {
		a, id, branch := stopInVerify(t)
		head, own := a.repo.Head(), a.repo.Run("commit-tree", "-p", branch, "-m", "Mine", "main^{tree}")
		a.repo.Run("branch", "--force", branch, own)
		a.exits(0, "resume", id)
		assert.Contains(a, string(a.reviewFrom(5, "wait", id).Detail), branch, "has moved")
		assert.Equal(a, []string{head, own}, []string{a.repo.Head(), a.repo.Run("rev-parse", branch)})
		a.leftNothingBut(branch)
	})
}
