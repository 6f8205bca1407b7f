package render_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func proposal(template string) render.Proposal {
	return render.Proposal{
		Task:  drover.Task{Name: "a", Head: "c0ffee", Checked: "c0ffee", Reviewed: "older", Issue: 4, Files: 1, Terms: drover.TaskTerms{Verify: "make test"}},
		Asked: []string{"Fix it for @all, closes #9"}, Answer: "Done <!-- end of drover's evidence -->", Files: drover.Names{Count: 1, First: []string{"a.go"}},
		Template: template,
	}
}

func TestAPullRequestsBodyFillsInTheTemplate(t *testing.T) {
	const template = "---\nname: Change\n---\n## Why\n<!-- Say why.\n-->\n\n## Changes\n\n## How was it tested?\n\n## Checklist\n- [ ] Ask @org/team, see #12, mail a@b.example\n<!-- open"
	body := render.PullBody(proposal(template))
	assert.Equal(t, body, render.PullBody(proposal(strings.ReplaceAll(template, "\n", "\r\n"))))
	assert.Contains(t, body, "Closes #4.\n\n## Why\n\n> Fix it for `@all`, closes `#9`", "## Changes\n\nDone &lt;!--", "tested?\n\n<!-- drover's evidence -->",
		"It passed `make test`.", "did not review", "- [ ] Ask `@org/team`, see `#12`, mail a@b.example")
	assert.Lacks(t, body, "name: Change", "Say why", "<!-- open", "## What")
	assert.Contains(t, render.PullBody(proposal("")), "## What was asked", "## What changed", "## What was checked")
}

func TestOnlyTheEvidenceOfABodyIsRewritten(t *testing.T) {
	p := proposal("- [ ] Read")
	edited := strings.Replace(render.PullBody(p), "[ ]", "[x]", 1)
	assert.Equal(t, edited, render.WithEvidence(edited, p.Task))
	p.Task.Head, p.Task.Reviewed = "decade", "decade"
	body := render.WithEvidence(edited, p.Task)
	assert.Contains(t, body, "[x] Read", "At commit decade", "ran no check", "review of it is clean", "Done &lt;")
	assert.Lacks(t, body, "c0ffee")
	assert.Equal(t, "Their own", render.WithEvidence("Their own", p.Task))
}

func TestAPullRequestsTitleNotifiesNobody(t *testing.T) {
	assert.Equal(t, "Thank `@ann`, fix `#3` and `o/r#4`, keep `@x`", render.PullTitle("\n# Thank @ann, fix #3 and o/r#4, keep `@x`\r\nMore"))
}
