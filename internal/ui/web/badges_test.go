package web

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/report/words"
)

func TestALongApprovalSaysThatItGoesOn(t *testing.T) {
	for detail, want := range map[string]string{
		"ls\n": "",
		"ls" + strings.Repeat("\n", 60) + "rm -r src": "It has 61 lines.",
		"ls" + strings.Repeat(" ", 990) + ";rm -r a":  "It has 1000 characters.",
	} {
		html, err := renderTemplate("card", card{Need: recap.OfApproval(drover.Approval{ID: "a", Session: "s", Detail: detail})})
		if err != nil || !strings.Contains(string(html), want) || want == "" && strings.Contains(string(html), "It has") {
			t.Errorf("want %q, got %v:\n%s", want, err, html)
		}
	}
}

func TestARunIsGreenOnlyIfItsReviewIsClean(t *testing.T) {
	done, workers := drover.Message{ID: "m", Outcome: drover.OutcomeCompleted}, []drover.Worker{{}}
	for want, review := range map[badge]drover.Review{
		{"completed", words.Good}:                   {ID: "r", Verdict: drover.VerdictClean, Workers: workers},
		{"review: running", words.Active}:           {ID: "r"},
		{"review: no verdict", words.Bad}:           {ID: "r", Verdict: drover.VerdictNone, Workers: workers},
		{"review: halted", words.Bad}:               {ID: "r", Verdict: drover.VerdictHalted, Remedy: "drover resume r"},
		{"review: findings present", words.Warning}: {ID: "r", Verdict: drover.VerdictFindingsPresent, Workers: workers},
	} {
		if got := (shownRun{Work: done, Review: review}).Badge(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
