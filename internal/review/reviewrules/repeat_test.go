package reviewrules

import (
	"testing"

	"github.com/drover-sh/drover"
)

func TestAFindingRepeatsAnotherReviewsThread(t *testing.T) {
	s := State{Findings: []Finding{{OwnThread: "this review's"}}}
	report := drover.Report{File: "a.go", Line: 30, Summary: "a_b < c is never true."}
	same, other := []Comment{{Own: true, Body: "**high**\n\na\\_b &lt; c is never true."}}, []Comment{{Own: true, Body: "It cannot hold."}}
	for name, c := range map[string]struct {
		Thread
		repeats bool
	}{
		"reworded":         {Thread{File: "a.go", Line: 30, Comments: other}, true},
		"moved":            {Thread{File: "a.go", Line: 35, Comments: same}, true},
		"dismissed":        {Thread{File: "a.go", Line: 30, Resolved: true, Comments: same}, true},
		"another, fixed":   {Thread{File: "a.go", Line: 30, Resolved: true, Comments: other}, false},
		"another, nearby":  {Thread{File: "a.go", Line: 31, Comments: other}, false},
		"far away":         {Thread{File: "a.go", Line: 90, Comments: same}, false},
		"in another file":  {Thread{File: "b.go", Line: 30, Comments: same}, false},
		"a person's":       {Thread{File: "a.go", Line: 30, Comments: []Comment{{Body: report.Summary}}}, false},
		"an earlier round": {Thread{ID: "this review's", File: "a.go", Line: 30, Comments: other}, false},
	} {
		if got := s.Repeats(report, []Thread{c.Thread}); got != c.repeats {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
