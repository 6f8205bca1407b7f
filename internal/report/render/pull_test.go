package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
)

func TestRoundBody(t *testing.T) {
	for _, inline := range []bool{true, false} {
		body := render.RoundBody(sample(), func(drover.Finding) bool { return inline })
		for part, want := range map[string]bool{
			"round 2": true, "New in this round: 1 open, 1 deferred.": true, "Off by one · fixed in `0123456789`": true,
			"Slow query": true, "`Close` leaks": true, "defer f.Close()": !inline, "No check": false,
		} {
			if strings.Contains(body, part) != want {
				t.Errorf("inline %t: want %q to be there: %t\n%s", inline, part, want, body)
			}
		}
	}
}

func TestARoundWithNothingIsNotCalledClean(t *testing.T) {
	thanks := drover.Finding{Status: drover.FindingRejected, Round: 1, Report: drover.Report{Source: "@teammate", Summary: "Thanks!"}}
	body := render.RoundBody(drover.Review{Rounds: 1, Head: commit, Findings: []drover.Finding{thanks}}, nil)
	if want := "## drover review, round 1 · at `0123456789`\n\nThis round found nothing new."; body != want {
		t.Errorf("got %q", body)
	}
}

func TestPostsFitAndSayWhatTheyLack(t *testing.T) {
	many, long := sample(), withText(strings.Repeat("<", 20_000))
	many.Findings = slices.Repeat(many.Findings, 500)
	reply := render.FixReply(long.Findings[0])
	for _, post := range []string{render.RoundBody(many, func(drover.Finding) bool { return false }), render.Inline(long.Findings[3]), reply} {
		if len(post) > 61_000 || !strings.Contains(post, "too long to post") {
			t.Errorf("a post of %d bytes ends with %q", len(post), post[max(len(post)-80, 0):])
		}
	}
	if !strings.Contains(reply, commit) {
		t.Errorf("the reply lacks the commit: %s", reply)
	}
}

func TestAReportTellsOfCIAndOfWhatBlocksAMerge(t *testing.T) {
	for pull, want := range map[drover.PullRequest]string{
		{}:                            "",
		{Checks: drover.ChecksPassed}: "CI passed on the pull request.",
		{Checks: drover.ChecksFailed, Draft: true}:                 "CI failed on the pull request; it is still a draft.",
		{Checks: drover.ChecksNone, Block: drover.BlockConflicts}:  "No CI has run on the pull request; it has conflicts.",
		{Checks: drover.ChecksUnknown, Block: "of a newer daemon"}: "CI could not be read on the pull request; the forge has not said whether it can be merged.",
	} {
		if got := render.PullStanding(&pull); got != want || !strings.Contains(render.Markdown(drover.Review{Pull: &pull}), want) {
			t.Errorf("%+v: got %q", pull, got)
		}
	}
}
