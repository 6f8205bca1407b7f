package problem_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
)

func TestTermsOfARequest(t *testing.T) {
	const repo = "https://example.com/app.git"
	for _, c := range []struct {
		request drover.Request
		want    string
	}{
		{drover.Request{Land: "merge", Strategy: "rebase", Base: "origin/main~2", NoReview: true}, ""},
		{drover.Request{Land: "pr-merge"}, ""},
		{drover.Request{Land: "push"}, "land"},
		{drover.Request{Strategy: "ff"}, "not a strategy"},
		{drover.Request{Base: "--output=x"}, "not a base"},
		{drover.Request{Base: "main\x1b[2J"}, "not a base"},
		{drover.Request{Base: "main", Repo: repo}, "--ref"},
		{drover.Request{Land: "merge", Review: true, Repo: repo}, ""},
		{drover.Request{NoWorktree: true, Repo: repo}, "always has a worktree"},
		{drover.Request{Land: "manual", NoWorktree: true}, "needs a worktree"},
		{drover.Request{Review: true, NoReview: true}, "both on and off"},
	} {
		c.request.ID, c.request.IfBusy, c.request.Caller = "m", drover.IfBusyQueue, &drover.Caller{}
		if err := problem.WithRequest(c.request); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v, want %q", c.request, err, c.want)
		}
	}
}

func TestOnlyAnApproverHasATaskLandByItself(t *testing.T) {
	if problem.WithUngated(drover.Request{Land: drover.LandMerge}) == nil {
		t.Error("a sender may ask for a merge")
	}
	if err := problem.WithUngated(drover.Request{Land: drover.LandManual}); err != nil {
		t.Error(err)
	}
}
