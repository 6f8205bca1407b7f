package cli

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestEveryWayToNameIssues(t *testing.T) {
	const route = "POST /v1/issues"
	d := newStandIn(t, answers{route: {[]drover.Issue{{Number: 3, Title: "Paint", State: drover.IssueTaken, Task: "issue-3"}}}})
	for _, line := range []string{"--issue 3 4", "--issue 3,4", "--issue 3, 4", "--issue #3 --issue 4", "--issue 3 https://example.com/o/r/issues/4#top"} {
		out, _ := d.exits(exitOK, "send --land pr "+line+" carefully")
		assert.Contains(t, out, "#3", "taken", "issue-3", "Paint")
		request := decode[drover.IssuesRequest](t, d.body(route))
		assert.Equal(t, []any{[]int{3, 4}, "carefully", drover.LandPull}, []any{request.Numbers, request.Request.Prompt, request.Request.Land})
	}
	assert.Equal(t, "https://example.com/o/r", decode[drover.IssuesRequest](t, d.body(route)).Repository)
	for line, words := range map[string]string{
		"--issue 0": "issue's number", "--issue https://example.com/o/r/pull/4": "issue's number",
		"--issue https://example.com/o/r/issues/4 https://example.com/o/s/issues/5": "several repositories",
	} {
		_, said := d.exits(exitUsage, "send "+line)
		assert.Contains(t, said, words)
	}
}

func TestOnlyANamedIssueThatIsLeftFailsTheCommand(t *testing.T) {
	left := []drover.Issue{{Number: 3, State: drover.IssueWaiting, Detail: "It depends on #2."}}
	d := newStandIn(t, answers{
		"POST /v1/issues": {left}, "POST /v1/schedules": {drover.Schedule{Name: "backlog", Issues: "bug"}},
		"GET /v1/schedules/backlog": {drover.Schedule{Name: "backlog", Issues: "bug", Left: left}},
	})
	out, _ := d.exits(exitDidNotRun, "send --issue 3 --json")
	assert.Equal(t, left, decode[[]drover.Issue](t, out))
	for _, line := range []string{"send --issues bug", "schedule list backlog"} {
		out, _ = d.exits(exitOK, line)
		assert.Contains(t, out, "waiting", "It depends on #2.")
	}
	out, _ = d.exits(exitOK, "schedule add backlog --every 5m --tz UTC --issues bug")
	assert.Contains(t, out, "a new task for each issue", "--land pr")
	assert.Equal(t, "bug", decode[drover.ScheduleRequest](t, d.body("POST /v1/schedules")).Issues)
}
