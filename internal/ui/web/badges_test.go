package web

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/recap"
)

func TestALongApprovalSaysThatItGoesOn(t *testing.T) {
	for detail, want := range map[string]string{
		"ls\n": "",
		"ls" + strings.Repeat("\n", 60) + "rm -r src": "It has 61 lines.",
		"ls" + strings.Repeat(" ", 990) + ";rm -r a":  "It has 1000 characters.",
	} {
		html, err := renderTemplate("need", recap.OfApproval(drover.Approval{ID: "a", Session: "s", Detail: detail}))
		if err != nil || !strings.Contains(string(html), want) || want == "" && strings.Contains(string(html), "It has") {
			t.Errorf("want %q, got %v:\n%s", want, err, html)
		}
	}
}
