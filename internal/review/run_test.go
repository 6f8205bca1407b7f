package review_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewIsNeverCleanAfter(t *testing.T) {
	t.Parallel()
	twice := promptCounts{"correctness": 2}
	judgedTwice := promptCounts{"correctness": 1, "judge": 2}
	fixedTwice := promptCounts{"correctness": 1, "judge": 1, "fixer": 2}
	for name, tc := range map[string]struct {
		cast
		verify   string
		noFix    bool
		settings string
		verdict  drover.Verdict
		detail   string
		asked    promptCounts
		// kept says that the fixer made a commit, which is on no other branch.
		kept bool
	}{
		"silence":     {cast: cast{Reviewer: "true"}, verdict: drover.VerdictNone, asked: twice},
		"prose":       {cast: cast{Reviewer: "echo Looks clean to me."}, verdict: drover.VerdictNone, asked: twice},
		"broken JSON": {cast: cast{Reviewer: `echo '{"verdict": "clean", "findings": ['`}, verdict: drover.VerdictNone, asked: twice},
		"a clean verdict with findings": {
			cast: cast{Reviewer: "review | sed s/findings_present/clean/"}, verdict: drover.VerdictNone, asked: twice,
		},
		"a judge that skips a cluster": {
			cast:    cast{Reviewer: `report "$(finding app.txt 1), $(finding app.txt 2)"`, Judge: "rule reject"},
			verdict: drover.VerdictNone, detail: "The judge", asked: judgedTwice,
		},
		"an invented commit": {
			cast:    cast{Fixer: "tackled 0123456789012345678901234567890123456789 F1"},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"the reviewed commit as a fix": {
			cast:    cast{Fixer: `tackled "$(git rev-parse HEAD)" F1`},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"a commit that the fixer's head lacks": {
			cast:    cast{Fixer: "fix; git reset -q --hard HEAD^"},
			verdict: drover.VerdictNotConverged, detail: "not a new commit", asked: fixedTwice,
		},
		"rewritten history": {
			cast:    cast{Fixer: `echo fine > app.txt; git commit -qa --amend -m Rewritten; tackled "$(git rev-parse HEAD)" F1`},
			verdict: drover.VerdictNotConverged, detail: "rewrote", asked: fixedTwice, kept: true,
		},
		"an empty handoff": {
			cast: cast{Fixer: `fix > /dev/null; echo '{"dispositions": []}'`}, verdict: drover.VerdictNotConverged, detail: "F1", asked: fixedTwice, kept: true,
		},
		"a failing verify": {
			verify: "touch built; echo formatted >> app.txt; exit 3", verdict: drover.VerdictNotConverged, detail: "exit status 3", asked: fixedTwice, kept: true,
		},
		"a failing verify alone": {
			cast: cast{Reviewer: "clean"}, noFix: true, verify: "exit 3",
			verdict: drover.VerdictFindingsPresent, asked: promptCounts{"correctness": 1},
		},
		"a verify that hangs": {
			verify: "trap 'exit 0' TERM; sleep 600 & wait", settings: "verify_timeout = '100ms'",
			verdict: drover.VerdictNotConverged, detail: "did not end within", asked: fixedTwice, kept: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := daemontest.NewAuthor(t, tc.cast, tc.settings)
			head := a.Repo.Head()
			review := a.Review(tc.verdict, request{Fix: !tc.noFix, Verify: tc.verify})
			assert.Equal(a, []any{tc.asked, head, tc.kept}, []any{a.Asked(), a.Repo.Head(), review.Branch != ""})
			assert.Contains(a, string(review.Detail), tc.detail)
			if tc.verdict == drover.VerdictNone {
				a.LeftToResume(review.ID)
			} else {
				a.LeftNothingBut(string(review.Branch))
			}
		})
	}
}

func TestReviewForgivesOneBadAnswerOfEachRole(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{
		Reviewer: "if once reviewer; then echo Fine.; else review; fi",
		Judge:    "if once judge; then rule; else rule act; fi",
		Fixer:    "if once fixer; then fix; else touch notes; git add notes; git commit -qm Notes; fix; fi",
	})
	review := a.Review(drover.VerdictClean, request{Fix: true, Verify: "echo the notes are missing; test -e notes"})
	assert.Equal(a, promptCounts{"correctness": 3, "judge": 2, "fixer": 2}, a.Asked())
	assert.Contains(a, strings.Join(a.Prompts("*.fixer"), ""), "the notes are missing\n")
	assert.Equal(a, a.Repo.Head(), review.Head)
	a.LeftNothingBut()
}

func TestReviewIsNotVerifiedByAFileInNoCommit(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{Fixer: "once fixer || { git init -q notes; touch notes/a; }; fix"})
	review := a.Review(drover.VerdictNotConverged, request{Fix: true, Verify: "test -e notes"})
	assert.Contains(a, string(review.Detail), "a repository of its own")
	assert.Equal(a, false, review.Verified)
}

func TestReviewCommitsAFileThatTheFixerNeverAdded(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{Fixer: "echo mine > forgotten.txt; fix"})
	a.Review(drover.VerdictClean, request{Fix: true})
	assert.Equal(a, "mine", a.Repo.Run("show", "HEAD:forgotten.txt"))
	a.LeftNothingBut()
}

func TestReviewVerifiesTheCommitThatItLands(t *testing.T) {
	t.Parallel()
	stopInVerify := func(t *testing.T) (a daemontest.Author, id drover.ReviewID, branch string) {
		a = daemontest.NewAuthor(t, cast{})
		id = a.Begin(request{Fix: true, Verify: "cat app.txt > " + a.Stage + "/verified; cd " + a.Stage + "; test -e at-verify || { touch at-verify; sleep 600; }"})
		a.AwaitGate("verify")
		assert.Must(a.Client.StopReview(a.Context(), id))
		return a, id, string(a.AwaitVerdict(id, drover.VerdictStopped).Branch)
	}
	t.Run("though its branch was deleted", func(t *testing.T) {
		a, id, branch := stopInVerify(t)
		a.Repo.Run("branch", "-D", branch)
		assert.Must(a.Client.ResumeReview(a.Context(), id, drover.Budget{}))
		a.AwaitVerdict(id, drover.VerdictClean)
		assert.Equal(a, "one\nfine\n", a.Read(a.Stage+"/verified"))
		a.LeftNothingBut()
	})
	t.Run("or lands nothing", func(t *testing.T) {
		a, id, branch := stopInVerify(t)
		head, own := a.Repo.Head(), a.Repo.Run("commit-tree", "-p", branch, "-m", "Mine", "main^{tree}")
		a.Repo.Run("branch", "--force", branch, own)
		assert.Must(a.Client.ResumeReview(a.Context(), id, drover.Budget{}))
		assert.Contains(a, string(a.AwaitVerdict(id, drover.VerdictNone).Detail), branch, "has moved")
		assert.Equal(a, []string{head, own}, []string{a.Repo.Head(), a.Repo.Run("rev-parse", branch)})
		a.LeftToResume(id, branch)
	})
}

func TestReviewWorkersGetNoForgeTokenFromTheirAgentsSettings(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{Reviewer: `test -z "$GH_TOKEN"; test "$OTHER" = kept; clean`})
	a.Write(a.Home.Config, a.Read(a.Home.Config)+"env = { GH_TOKEN = 'made-up-token', OTHER = 'kept' }\n")
	assert.Must(a.Client.SetContinue(a.Context(), drover.ContinueChange{Enabled: new(false)}))
	a.Review(drover.VerdictClean, request{})
}
