package claude

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A dial is a script that gives one reply until a test turns it to another.
type dial chan modelapi.Reply

func (d dial) script() modelapi.Script {
	var current modelapi.Reply
	return func(modelapi.Request) modelapi.Reply {
		select {
		case current = <-d:
		default:
		}
		return current
	}
}

func TestCLIFailures(t *testing.T) {
	model := make(dial, 1)
	r := newRig(t, sandbox.APIKey, model.script())
	r.Launch.Process.Env = append(r.Launch.Process.Env, "CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_RETRY_WATCHDOG=1")
	r.Start()

	fail := func(status int, message string) modelapi.Reply {
		return modelapi.Error(modelapi.Failure{Status: status, Message: message})
	}
	for _, c := range []struct {
		reply  modelapi.Reply
		kind   recovery.EndKind
		class  drover.FailureClass
		status int
		text   string
	}{
		{fail(529, ""), recovery.Errored, drover.FailureTransient, 529, "Overloaded"},
		{fail(401, ""), recovery.Errored, drover.FailureAuth, 401, ""},
		{fail(402, ""), recovery.Errored, drover.FailureBilling, 402, "402"},
		{modelapi.Text("half of this").Dropped(), recovery.Errored, drover.FailureTransient, 0, "Connection"},
		{modelapi.Refusal(), recovery.Refused, "", 0, "safeguards"},
		{modelapi.MaxTokens("on and on"), recovery.Truncated, "", 0, ""},
		{fail(400, "prompt is too long: 250000 tokens > 200000 maximum"), recovery.Errored, drover.FailureContext, 400, "too long"},
		{modelapi.Text("well again"), recovery.Answered, "", 0, ""},
	} {
		model <- c.reply
		turn := r.Ask("try")
		agenttest.Only[agent.Receipt](t, turn)
		ended := agenttest.Only[agent.TurnEnded](t, turn)
		if ended.Kind != c.kind || ended.Report.Class != c.class || ended.Report.Status != c.status || ended.Unfit {
			t.Errorf("want %v %q %d, got %+v", c.kind, c.class, c.status, ended)
		}
		assert.Contains(t, ended.Report.Text, c.text)
		if c.status != 0 {
			assert.Equal(t, "", turn.Text()+ended.Answer)
		}
	}
}

func TestCLIRetriesByItself(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Text("one two three four").Dropped(),
		modelapi.Text("one two three four"),
		modelapi.Error(modelapi.Failure{Status: 429, RetryAfter: time.Second}),
		modelapi.Error(modelapi.Failure{Status: 429, Final: true}),
	)).Start()

	turn := r.Ask("count")
	assert.Equal(t, answered("one two three four"), agenttest.Only[agent.TurnEnded](t, turn))
	assert.Equal(t, "one two \n\none two three four", turn.Text())
	assert.Contains(t, agenttest.Only[agent.Notice](t, turn).Text, "(1 of 2)")

	turn = r.Ask("again")
	assert.Equal[agent.Event](t, agent.Receipt{}, turn[0])
	report := agenttest.Only[agent.TurnEnded](t, turn).Report
	if report.Status != 429 || report.RetryAfter < time.Second || report.RetryAfter != agenttest.Only[agent.Notice](t, turn).Quiet {
		t.Errorf("the turn is %+v", turn)
	}
}

func TestCLIUsageLimit(t *testing.T) {
	reset := time.Now().Add(2 * time.Hour).Truncate(time.Second)
	r := newRig(t, sandbox.Subscription, modelapi.Sequence(
		modelapi.Text("still fine").NearLimit(0.95, reset), modelapi.UsageLimit(reset),
	)).Start()
	assert.Equal(t, "token from CLAUDE_CODE_OAUTH_TOKEN", r.Conn.Greeting().Payer)
	assert.Equal(t, answered("still fine"), agenttest.Only[agent.TurnEnded](t, r.Ask("one")))
	for range 2 {
		report := agenttest.Only[agent.TurnEnded](t, r.Ask("more")).Report
		assert.Equal(t, recovery.Report{
			Class: drover.FailureUsageLimit, Status: 429, Text: report.Text,
			Windows: []recovery.Window{{Name: "5h", Used: 1, ResetsAt: reset}},
		}, report)
	}
}

func TestCLIWithoutLogin(t *testing.T) {
	r := newRig(t, sandbox.NoLogin, modelapi.Sequence(modelapi.Text("unreachable"))).Start()
	if greeting := r.Conn.Greeting(); !greeting.SignedOut || greeting.Payer != "" {
		t.Errorf("the greeting is %+v", greeting)
	}
	assert.Equal(t, drover.FailureAuth, agenttest.Only[agent.TurnEnded](t, r.Ask("hello")).Report.Class)
}
