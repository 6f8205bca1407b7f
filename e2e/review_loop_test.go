package e2e_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewFixesABranch(t *testing.T) {
	a := newAuthor(t, cast{})
	reviewed := a.repo.Head()
	// What the command leaves running or lying about holds nothing up.
	review := a.review(0, "--fix", "--angles", "correctness,security", "--verify", "sleep 600 & touch built; ! grep BUG app.txt")
	assert.Equal(a, []any{drover.VerdictClean, true, 1}, []any{review.Verdict, review.Verified, len(review.Findings)})
	assert.Equal(a, promptCounts{"correctness": 2, "security": 2, "judge": 1, "fixer": 1}, a.asked())
	assert.Equal(a, []string{a.repo.Head(), a.repo.Head(), reviewed}, []string{review.Head, review.Findings[0].FixingCommit, a.repo.Run("rev-parse", "HEAD^")})
	assert.Equal(a, "one\nfine\n", a.read("app.txt"))
	assert.Equal(a, "", a.repo.Run("status", "--porcelain"))
	assert.Contains(a, a.prompts("*.1.fixer")[0], "F1", "A bug is here.")
	a.leftNothingBut()
}

func TestReviewIsNeverCleanAfter(t *testing.T) {
	t.Parallel()
	twice := promptCounts{"correctness": 2}
	judgedTwice := promptCounts{"correctness": 1, "judge": 2}
	fixedTwice := promptCounts{"correctness": 1, "judge": 1, "fixer": 2}
	for name, tc := range map[string]struct {
		cast
		args     []string
		settings string
		verdict  drover.Verdict
		detail   string
		asked    promptCounts
		// kept says that the fixer made a commit, which is on no other branch.
		kept bool
	}{
		"silence":     {cast: cast{reviewer: "true"}, verdict: drover.VerdictNone, asked: twice},
		"prose":       {cast: cast{reviewer: "echo Looks clean to me."}, verdict: drover.VerdictNone, asked: twice},
		"broken JSON": {cast: cast{reviewer: `echo '{"verdict": "clean", "findings": ['`}, verdict: drover.VerdictNone, asked: twice},
		"a clean verdict with findings": {
			cast: cast{reviewer: "review | sed s/findings_present/clean/"}, verdict: drover.VerdictNone, asked: twice,
		},
		"a judge that skips a cluster": {
			cast:    cast{reviewer: `report "$(finding app.txt 1), $(finding app.txt 2)"`, judge: "rule reject"},
			verdict: drover.VerdictNone, detail: "The judge", asked: judgedTwice,
		},
		"an invented commit": {
			cast:    cast{fixer: "tackled 0123456789012345678901234567890123456789 F1"},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"the reviewed commit as a fix": {
			cast:    cast{fixer: `tackled "$(git rev-parse HEAD)" F1`},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"a commit that the fixer's head lacks": {
			cast:    cast{fixer: "fix; git reset -q --hard HEAD^"},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"rewritten history": {
			cast:    cast{fixer: `echo fine > app.txt; git commit -qa --amend -m Rewritten; tackled "$(git rev-parse HEAD)" F1`},
			verdict: drover.VerdictNotConverged, detail: "rewrote", asked: fixedTwice, kept: true,
		},
		"an empty handoff": {
			cast: cast{fixer: `fix > /dev/null; echo '{"dispositions": []}'`}, verdict: drover.VerdictNotConverged, detail: "F1", asked: fixedTwice, kept: true,
		},
		"a failing verify": {
			args: []string{"--verify", "touch built; echo formatted >> app.txt; exit 3"}, verdict: drover.VerdictNotConverged, detail: "exit status 3", asked: fixedTwice, kept: true,
		},
		"a failing verify alone": {
			cast: cast{reviewer: "clean"}, args: []string{"--fix=false", "--verify", "exit 3"},
			verdict: drover.VerdictFindingsPresent, asked: promptCounts{"correctness": 1},
		},
		"a verify that hangs": {
			args: []string{"--verify", "trap 'exit 0' TERM; sleep 600 & wait"}, settings: "verify_timeout = '100ms'",
			verdict: drover.VerdictNotConverged, detail: "did not end within", asked: fixedTwice, kept: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAuthor(t, tc.cast)
			a.useCast("[review]\nangles = ['correctness']\n" + tc.settings)
			head, code := a.repo.Head(), 1
			if tc.verdict == drover.VerdictNone {
				code = 5
			}
			review := a.review(code, append([]string{"--fix"}, tc.args...)...)
			assert.Equal(a, []any{tc.verdict, tc.asked, head, tc.kept}, []any{review.Verdict, a.asked(), a.repo.Head(), review.Branch != ""})
			assert.Contains(a, string(review.Detail), tc.detail)
			a.leftNothingBut(string(review.Branch))
		})
	}
}

func TestReviewForgivesOneBadAnswerOfEachRole(t *testing.T) {
	a := newAuthor(t, cast{
		reviewer: "if once reviewer; then echo Fine.; else review; fi",
		judge:    "if once judge; then rule; else rule act; fi",
		fixer:    "if once fixer; then fix; else touch notes; git add notes; git commit -qm Notes; fix; fi",
	})
	review := a.review(0, "--fix", "--verify", "echo the notes are missing; test -e notes")
	assert.Equal(a, promptCounts{"correctness": 3, "judge": 2, "fixer": 2}, a.asked())
	assert.Contains(a, strings.Join(a.prompts("*.fixer"), ""), "the notes are missing\n")
	assert.Equal(a, a.repo.Head(), review.Head)
	a.leftNothingBut()
}

func TestReviewIsNotVerifiedByAFileInNoCommit(t *testing.T) {
	a := newAuthor(t, cast{fixer: "once fixer || { git init -q notes; touch notes/a; }; fix"})
	review := a.review(1, "--fix", "--verify", "test -e notes")
	assert.Contains(a, string(review.Detail), "a repository of its own")
	assert.Equal(a, false, review.Verified)
}

func TestReviewOfAHeadThatMoves(t *testing.T) {
	t.Parallel()
	t.Run("during the reviewers", func(t *testing.T) {
		a := newAuthor(t, cast{reviewer: "gate reviewer; clean"})
		id := a.beginReview()
		a.awaitGate("reviewer")
		a.repo.CommitFile("late.txt", "unseen\n")
		a.openGate("reviewer")
		assert.Contains(a, string(a.reviewFrom(5, "wait", id).Detail), "The head moved")
		a.leftNothingBut()
	})
	t.Run("in uncommitted work", func(t *testing.T) {
		a := newAuthor(t, cast{reviewer: "gate reviewer; clean"})
		a.write("app.txt", "seen\n")
		id := a.beginReview()
		a.awaitGate("reviewer")
		a.write("app.txt", "unseen\n")
		a.openGate("reviewer")
		assert.Contains(a, string(a.reviewFrom(5, "wait", id).Detail), "The head moved")
	})
	t.Run("during the fixer", func(t *testing.T) {
		a := newAuthor(t, cast{fixer: "gate fixer; fix"})
		id := a.beginReview("--fix", "--rounds", "2")
		a.awaitGate("fixer")
		late := a.repo.CommitFile("late.txt", "mine\n")
		a.openGate("fixer")
		review := a.reviewFrom(1, "wait", id)
		assert.Equal(a, []any{drover.VerdictNotConverged, 2, late, 1}, []any{review.Verdict, review.Rounds, a.repo.Head(), len(review.Findings)})
		assert.Equal(a, drover.FindingOpen, review.Findings[0].Status)
		a.leftNothingBut("drover/" + id + "-fix1")
		assert.Contains(a, a.exits(0, "show", id).stdout.String(), "drover/"+id+"-fix1")
	})
	t.Run("while uncommitted work is fixed", func(t *testing.T) {
		a := newAuthor(t, cast{fixer: "gate fixer; fix"})
		a.write("app.txt", "one\nBUG\nseen\n")
		id := a.beginReview("--fix", "--rounds", "2")
		a.awaitGate("fixer")
		a.write("late.txt", "unseen\n")
		a.openGate("fixer")
		// Nobody has reviewed the late file, but the fixes still apply.
		review := a.reviewFrom(1, "wait", id)
		assert.Contains(a, string(review.Detail), "your own work has changed")
		assert.Equal(a, a.repo.Run("rev-parse", string(review.Branch)), review.Head)
		a.sh(string(review.Apply))
		assert.Equal(a, []string{"one\nfine\nseen\n", "unseen\n"}, []string{a.read("app.txt"), a.read("late.txt")})
	})
}
