package cli

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
)

func TestEachVerdictHasItsExitCode(t *testing.T) {
	for verdict, code := range map[drover.Verdict]int{
		"clean": 0, "findings_present": 1, "not_converged": 1, "halted": 4, "no_verdict": 5, "stopped": 6, "of_a_newer_daemon": 5, "": 124,
	} {
		d := newStandIn(t, answers{startRoute: {reviewWith(""), reviewWith(verdict)}, reviewRoute: {reviewWith(verdict)}})
		for _, line := range []string{"review -q --json", "review --format json", "wait --json review-k3q7"} {
			if verdict == "" {
				line += " --timeout 1ms"
			}
			if stdout, _ := d.exits(code, line); decode[drover.Review](t, stdout).Verdict != verdict {
				t.Errorf("`%s` prints %s", line, stdout)
			}
		}
	}
}

func TestReviewFlagsReachTheDaemon(t *testing.T) {
	d := newStandIn(t, answers{startRoute: {reviewWith("")}})
	for flags, want := range map[string]drover.ReviewRequest{
		"--base main --committed -C /repo --angles a,b --angles a,c --rounds 2 --verify make": {
			Base: "main", Changes: "committed", Dir: "/repo", Angles: []string{"a", "b", "c"}, Rounds: 2, Verify: "make",
		},
		"--uncommitted --fix -a codex --model m --policy ask": {Changes: "uncommitted", Fix: true, Agent: "codex", Model: "m", Policy: "ask"},
		"--pr 7 --post --ready --trust --max-cost 2":          {PR: 7, Post: true, Ready: true, Trust: true, Budget: drover.Budget{CostMicroUSD: 2e6}},
	} {
		stdout, _ := d.exits(0, "review --no-wait "+flags)
		got := decode[drover.ReviewRequest](t, d.body(startRoute))
		want.ID, want.Caller = got.ID, got.Caller
		if diff := cmp.Diff(want, got); diff != "" || stdout != "review-k3q7\n" {
			t.Errorf("%s prints %q (-want +got):\n%s", flags, stdout, diff)
		}
	}
}

func TestBadUsageStartsNoReview(t *testing.T) {
	d := newStandIn(t, answers{startRoute: {reviewWith("clean")}})
	for _, flags := range []string{
		"main", "--pr 0", "--pr 1 --base main", "--pr 1 --uncommitted", "--committed --uncommitted", "--rounds 0", "--rounds 51", "--angles a,,b",
		"--verify=", "--base=", "--format html", "--json --format sarif", "--no-wait --format markdown", "--budget-for session",
	} {
		if _, stderr := d.exits(2, "review "+flags); strings.Count(stderr, "\n") != 1 || d.body(startRoute) != "" {
			t.Errorf("%s says %q, and sends %s", flags, stderr, d.body(startRoute))
		}
	}
}

func TestProgressSaysEachThingOnce(t *testing.T) {
	waiting := reviewWith("", "round 1", "two\nlines\x1b")
	waiting.Workers = []drover.Worker{{Round: 1, Role: "fixer", Wait: &drover.Wait{Cause: "approval", Label: "needs approval", Remedy: "drover approve a1"}}}
	crash := drover.Problem{Status: 503, Code: drover.ProblemShuttingDown, Detail: "Going away."}
	d := newStandIn(t, answers{startRoute: {reviewWith("", "round 1")}, reviewRoute: {waiting, crash, waiting, reviewWith("clean", "", "", "done")}})
	_, stderr := d.exits(0, "review")
	want := "review-k3q7 · branch login against main\nround 1\ntwo lines\n! fixer: needs approval · to free it: drover approve a1\ndone\n"
	if diff := cmp.Diff(want, stderr); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLiveRowsShowTheRoundsWorkers(t *testing.T) {
	now := time.Now()
	review := drover.Review{Activity: "reviewing", Rounds: 2, MaxRounds: 4, Fix: true, CreatedAt: now.Add(-time.Minute), Workers: []drover.Worker{
		{Round: 1, Role: "judge", Agent: "claude", State: "done"},
		{Round: 2, Angle: "tests", Agent: "codex", State: "running", Usage: drover.Usage{Tokens: 1200, CostMicroUSD: 50_000}},
		{Round: 2, Angle: "docs", Part: 1, Parts: 2, Agent: "claude", State: "waiting", Wait: &drover.Wait{Until: new(now.Add(30 * time.Second))}},
	}}
	want := []string{"reviewing · round 2/4 · 60 s", "  tests     codex   running       1.2k tokens · $0.05", "  docs 1/2  claude  waiting 30 s"}
	if diff := cmp.Diff(want, liveRows(&stream{}, review, now)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for range 20 {
		review.Workers = append([]drover.Worker{{Round: 2, Angle: "api", State: "done"}}, review.Workers...)
	}
	hasInOrder(t, strings.Join(liveRows(&stream{}, review, now), "\n"), "docs", "tests", "api", "and 14 more")
}

func TestASignalStopsTheReview(t *testing.T) {
	signal := func() any {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Error(err)
		}
		return reviewWith("")
	}
	d := newStandIn(t, answers{startRoute: {reviewWith("")}, reviewRoute: {signal, reviewWith("")}, stopRoute: {reviewWith("stopped")}})
	stdout, _ := d.exits(6, "review")
	hasInOrder(t, stdout, "\nstopped · ")
}

func TestAReviewThatNeverBeganSaysNothingAgainstTheCheck(t *testing.T) {
	for rounds, says := range []bool{false, true} {
		review := reviewWith("no_verdict")
		review.Verify, review.Rounds = "make test", rounds
		d := newStandIn(t, answers{reviewRoute: {review}})
		for _, format := range []string{"text", "markdown"} {
			if stdout, _ := d.exits(0, "show review-k3q7 --format "+format); strings.Contains(stdout, "not passed") != says {
				t.Errorf("after %d rounds, as %s: %s", rounds, format, stdout)
			}
		}
	}
}

func TestTheTextReportEndsWithTheVerdict(t *testing.T) {
	review := reviewWith("not_converged")
	review.Detail, review.Apply, review.Verify = "One is left.", "git merge fixes", "make test"
	review.Findings = []drover.Finding{
		{Status: "deferred", FollowUpDraft: &drover.Draft{Title: "Index it", Body: "On user."}, Report: drover.Report{Severity: "low", Summary: "Slow", Source: "docs"}},
		{ThreadID: "F1", Status: "fixed", FixingCommit: strings.Repeat("ab", 20), Report: drover.Report{Severity: "high", Summary: "Off by one", File: "a.go", Source: "tests"}},
		{ThreadID: "F2", Status: "open", Report: drover.Report{Severity: "high", Summary: "Leak\x1b\nclean", File: "b.go", Line: 2, Recommendation: "Close it", Source: "security"}},
	}
	d := newStandIn(t, answers{startRoute: {review}, reviewRoute: {review}})
	want := `Review of branch login against main · make test (not passed)

Open
  F2 · high · b.go:2 · security
    Leak
    clean
    To fix: Close it

Fixed
  F1 · high · a.go · fixed in ababababab · tests
    Off by one

Deferred
  low · docs
    Slow
    Follow-up draft: Index it
    On user.

not converged · 1 open, 1 fixed, 1 deferred · 1 round · review-k3q7
One is left.
To apply the fixes: git merge fixes
`
	if stdout, _ := d.exits(1, "review"); stdout != want {
		t.Errorf("(-want +got):\n%s", cmp.Diff(want, stdout))
	}
	for format, start := range map[string]string{"text": want, "markdown": "# Review: not converged", "sarif": "{\n  \"$schema\"", "json": `{"id"`} {
		if stdout, _ := d.exits(0, "show review-k3q7 --format "+format); !strings.HasPrefix(stdout, start) {
			t.Errorf("%s: %s", format, stdout)
		}
	}
}
