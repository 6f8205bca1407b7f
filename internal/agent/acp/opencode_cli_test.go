package acp

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func openCodeTask(agentName string) modelapi.Reply {
	return modelapi.ToolCall("task", map[string]string{"subagent_type": agentName, "description": "help", "prompt": "help"})
}

func TestOpenCodeAsksAndKeepsDenials(t *testing.T) {
	r := newRig(t, OpenCode)
	r.write(r.Box.OpenCodeConfig(), "opencode.jsonc", `{
		// A comment.
		"permission": {"bash": {"*": "allow", "touch user*": "deny"}},
		"agent": {"build": {"permission": {"bash": {"touch agent*": "deny"}}}}}`)
	r.write(r.Box.Work, "opencode.json", `{"permission": {"bash": {"touch folder*": "deny"}}}`)
	r.Launch.Process.Env = append(r.Launch.Process.Env, `OPENCODE_CONFIG_CONTENT={"permission": {"bash": {"touch variable*": "deny"}}}`)
	note := r.write(r.Box.Work, "note.txt", "hello")
	r.Launch.Model = "mock/other"
	d := r.start()
	assert.Equal(t, Adapter{Preset: OpenCode}.Traits().TestedVersion, d.Greeting().Version)
	assert.Equal(t, "mock", d.Greeting().Payer)

	r.play(
		modelapi.Blocks(modelapi.Shell("touch user"), modelapi.Shell("touch agent"), modelapi.Shell("touch folder"), modelapi.Shell("touch variable")),
		modelapi.Shell("ls"),
		modelapi.ToolCall("read", map[string]string{"filePath": note}),
		openCodeTask("general"), modelapi.Shell("touch user"), modelapi.Shell("echo below"), modelapi.Text("helped"),
		modelapi.Text("done"),
	)
	events := d.turn("work")
	expect(t, only[agent.ToolAsks](events), "ask execute ls", "ask read "+note, "ask other help", "ask execute echo below (subagent)")
	assert.Equal(t, "answered done", describe(endOf(t, events)))
	for _, name := range []string{"user", "agent", "folder", "variable"} {
		if r.Exists(name) {
			t.Errorf("the %s's deny rule was lost", name)
		}
	}
	assert.Equal(t, "other", r.lastRequest().Model)

	const calls = 8
	assert.Equal(t, agent.Spent{
		Tokens:       calls * (modelapi.InputTokens + modelapi.OutputTokens),
		CostMicroUSD: calls * (3*modelapi.InputTokens + 15*modelapi.OutputTokens),
	}, agenttest.Trace(events).Spent())

	r.play(modelapi.Shell("ls"), modelapi.Text("understood"))
	d.Deliver(agent.Prompt{ID: "denied", Text: "denied"})
	await[agent.ToolAsks](d).Answer(agent.Decision{Reason: "not today"})
	assert.Equal(t, "answered understood", describe(endOf(t, d.rest())))
	results := r.lastRequest().ToolResults()
	if told := results[len(results)-1].Text; !strings.Contains(told, "not today") {
		t.Errorf("the model was told %q", told)
	}
}

func TestOpenCodeDoesNotRetryUnseen(t *testing.T) {
	r := newRig(t, OpenCode)
	d := r.start()

	r.play(modelapi.Error(modelapi.Failure{Status: 529, RetryAfter: time.Second}), modelapi.Text("one two").Dropped(), modelapi.Text("one two"))
	events := d.turn("brief trouble")
	assert.Equal(t, 2, len(only[agent.Notice](events)))
	assert.Equal(t, "answered one two", describe(endOf(t, events)))

	r.play(modelapi.Error(modelapi.Failure{Status: 429, Message: "Usage limit reached", RetryAfter: time.Hour}))
	reading := readingOf(endOf(t, d.turn("limit")))
	assert.Equal(t, drover.FailureUsageLimit, reading.Class)
	assert.Equal(t, time.Hour, time.Until(reading.ResetsAt).Round(10*time.Minute))

	r.play(apiError(401, "no"))
	assert.Equal(t, "errored (401 no)", describe(endOf(t, d.turn("signed out"))))

	r.play(modelapi.Text("one two").Dropped())
	assert.Equal(t, streamCut, endOf(t, d.turn("always cut")).Report.Text)

	r.play(apiError(400, "prompt is too long"))
	events = d.turn("always too long")
	expect(t, only[agent.Text](events))
	assert.Equal(t, "errored (0 prompt is too long)", describe(endOf(t, events)))
	assert.Equal(t, drover.FailureContext, readingOf(endOf(t, events)).Class)
	d.exit()

	r.Launch.Find = "limit"
	d = r.start()
	assert.Equal(t, recovery.Found, d.Greeting().Evidence)
	r.play(modelapi.Text("fine"))
	d.Deliver(agent.Prompt{ID: "next", Text: "next", CompactFirst: true})
	events = d.rest()
	assert.Equal(t, "answered fine", describe(endOf(t, events)))
	assert.Equal(t, 2, len(only[agent.Spent](events)))
}
