package e2e_test

import (
	"os"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewBudget(t *testing.T) {
	t.Parallel()
	t.Run("is shared by its sessions", func(t *testing.T) {
		a := newAuthor(t, cast{})
		review := a.review(4, "--fix", "--max-cost", "0.015")
		assert.Equal(a, []any{drover.VerdictHalted, drover.StopBudgetExceeded, 0}, []any{review.Verdict, *review.StopReasonID, a.Asked()["fixer"]})
		a.LeftToResume(review.ID)

		a.exits(0, "resume", string(review.ID), "--max-cost", "1")
		a.reviewFrom(0, "wait", string(review.ID))
		assert.Equal(a, []int{2, 1}, []int{a.Asked()["correctness"], a.Asked()["fixer"]})
		a.LeftNothingBut()
	})
	t.Run("starts no reviewer if it is too small", func(t *testing.T) {
		a := newAuthor(t, cast{})
		review := a.review(4, "--max-tokens", "5")
		assert.Contains(a, string(review.Detail), "No reviewer", "--max-tokens")
		assert.Equal(a, promptCounts{}, a.Asked())
		a.LeftToResume(review.ID)

		a.exits(0, "resume", string(review.ID), "--max-tokens", "100000")
		assert.Equal(a, drover.VerdictFindingsPresent, a.reviewFrom(1, "wait", string(review.ID)).Verdict)
	})
}

func TestReviewIsResumedAfterA402(t *testing.T) {
	a := newAuthor(t, cast{Reviewer: `if test $DROVER_ANGLE = security; then echo 'API Error: 402 Payment Required' >&2; exit 1; fi; review`})
	review := a.review(5, "--fix", "--angles", "correctness,security")
	assert.Contains(a, string(review.Detail), "security reviewer", "402", "drover resume "+string(review.ID))
	assert.Equal(a, promptCounts{"correctness": 1, "security": 1}, a.Asked())
	a.LeftToResume(review.ID)

	a.Recast(cast{})
	a.exits(0, "resume", string(review.ID))
	a.reviewFrom(0, "wait", string(review.ID))
	assert.Equal(a, promptCounts{"correctness": 2, "security": 3, "judge": 1, "fixer": 1}, a.Asked())
	a.LeftNothingBut()
}

func TestReviewIsWatchedAndStoppedAtEachStage(t *testing.T) {
	a := newAuthor(t, cast{Reviewer: "gate reviewer; review", Fixer: "if once fixer; then mend; fi; gate fixer; fix"})
	id := a.beginReview("--fix", "--verify", "cd "+a.Stage+"; test -e open-verify || { setsid sleep 600 & touch at-verify; wait; }")
	for _, stage := range [][2]string{{"reviewer", "reviewing"}, {"fixer", "fixing"}, {"verify", "verifying"}} {
		a.AwaitGate(stage[0])
		assert.Contains(a, a.exits(0, "status").stdout.String(), id)
		assert.Contains(a, a.exits(0, "status", id).stdout.String(), stage[1])
		a.exits(124, "wait", id, "--timeout", "10ms")
		running := a.agentProcesses()
		assert.Equal(a, true, len(running) > 1)

		stopped := a.reviewFrom(0, "stop", id)
		assert.Equal(a, []any{drover.VerdictStopped, 0}, []any{stopped.Verdict, len(survivors(running))})
		a.exits(6, "wait", id)
		assert.Equal(a, stage[0] != "reviewer", stopped.Branch != "")
		a.LeftToResume(stopped.ID, string(stopped.Branch))
		a.OpenGate(stage[0])
		a.exits(0, "resume", id)
	}
	assert.Contains(a, a.exits(0, "log", id, "-f").stdout.String(), "The fixer takes F1.", "Resumed.", "F1 is fixed in "+a.Repo.Head()[:10])
	assert.Equal(a, drover.OptionalText(""), a.reviewFrom(0, "wait", id[:11]).Branch)
	assert.Equal(a, "2", a.Repo.Run("rev-list", "--count", "main.."))
	a.LeftNothingBut()

	for format, want := range map[string]string{"text": "app.txt:2", "markdown": "app.txt:2", "json": `"fixed"`, "sarif": `"2.1.0"`} {
		assert.Contains(a, a.exits(0, "show", id, "--format", format).stdout.String(), want)
	}
	assert.Contains(a, a.exits(2, "resume", id).stderr.String(), "final")
}

func TestReviewIsStoppedByCtrlC(t *testing.T) {
	a := newAuthor(t, cast{Reviewer: "gate reviewer"})
	review := a.start("review")
	a.AwaitGate("reviewer")
	assert.NoError(a, review.Process.Signal(os.Interrupt))
	assert.Contains(a, review.ends(6).stdout.String(), "drover resume")
	assert.Equal(a, 0, len(a.agentProcesses()))
	a.LeftToResume(decode[drover.Status](a.exits(0, "status", "--all", "--json")).Reviews[0].ID)
}
