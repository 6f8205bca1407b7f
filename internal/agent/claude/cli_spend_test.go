package claude

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// callCost is what the pinned CLI charges for a reply of the usual size.
const callCost = 6000

func calls(n int64) agent.Spent {
	return agent.Spent{Tokens: n * callTokens, CostMicroUSD: n * callCost}
}

func TestCLICostComesBeforeEachAsk(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(bash("true"))).Start()
	halted := func() {
		t.Helper()
		r.Deliver(agent.Prompt{Text: "go"})
		var turn agenttest.Trace
		for n := range int64(3) {
			if n > 0 {
				turn[len(turn)-1].(agent.ToolAsks).Answer(agent.Decision{Allow: true})
			}
			turn = append(turn, r.Until(agenttest.Is[agent.ToolAsks])...)
			assert.Equal(t, calls(n+1), turn.Spent())
		}
		r.Conn.Interrupt()
		assert.Equal(t, agent.Spent{}, r.Finish().Spent())
	}
	halted()
	halted()
	r.Restart()
	assert.Equal(t, agent.Spent{}, r.Ask("/context").Spent())
	halted()
	assert.Equal(t, agent.Spent{}, r.Ask("/clear").Spent())
	halted()
	assert.Equal(t, 12, len(r.API.Requests()))
}

func TestCLISubagentsCostComesBeforeItsNextCall(t *testing.T) {
	answered, toolRan := make(chan struct{}), make(chan struct{})
	main := modelapi.Sequence(modelapi.Delegate("SUBTASK"), modelapi.Text("Started."))
	subagent := modelapi.Sequence(bash("true").After(answered).EndingAfter(toolRan))
	r := newRig(t, sandbox.APIKey, main.WithSubagent("SUBTASK", subagent)).Start()
	r.Deliver(agent.Prompt{Text: "go"})
	turn := r.Until(agenttest.Is[agent.Text])
	close(answered)
	turn = append(turn, r.Until(agenttest.Is[agent.ToolEnded])...)
	close(toolRan)
	for turn.Spent().CostMicroUSD < 3*callCost {
		turn = append(turn, r.Until(agenttest.Is[agent.Spent])...)
	}
	r.Conn.Interrupt()
	turn = append(turn, r.Finish()...)
	assert.Equal(t, calls(3), append(turn, r.Ask("/context")...).Spent())
	assert.Equal(t, 3, len(r.API.Requests()))
}

func TestCLICostOnAPlan(t *testing.T) {
	const large = 200 // Times the usual size, at which the CLI rounds to cents.
	r := newRig(t, sandbox.NoLogin, modelapi.Sequence(
		bash("true").Using(modelapi.Usage{Input: large * modelapi.InputTokens, Output: large * modelapi.OutputTokens}), modelapi.Text("Done."),
	))
	agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), ".credentials.json"), `{"claudeAiOauth":{"accessToken":"`+string(sandbox.Subscription)+
		`","expiresAt":4000000000000,"scopes":["user:inference"],"subscriptionType":"max"}}`)
	r.Start().Deliver(agent.Prompt{Text: "go"})
	turn := r.Until(agenttest.Is[agent.ToolEnded])
	if short := large*callCost - turn.Spent().CostMicroUSD; short <= 0 || short > 10_000 {
		t.Errorf("want a rounded cost that is low by a cent at most, got %+v", turn.Spent())
	}
	assert.Equal(t, calls(large+1), append(turn, r.Finish()...).Spent())
}

func TestCLIPlanUsage(t *testing.T) {
	reset := time.Now().Add(2 * time.Hour).Truncate(time.Second)
	fine := modelapi.Text("fine")
	r := newRig(t, sandbox.Subscription, modelapi.Sequence(
		fine.OnPlan(0.3, reset), fine.OnPlan(0.4, reset), fine.NearLimit(0.95, reset), fine.OnOverage(reset), modelapi.UsageLimit(reset),
	)).Start()
	for _, used := range []float64{0.3, 0.4, 0.95, 1} {
		assert.Equal(t, agent.PlanUsage{
			Windows: []recovery.Window{{Name: "5h", Used: used, ResetsAt: reset}}, Overage: used == 1,
		}, agenttest.Only[agent.PlanUsage](t, r.Ask("go")))
	}
	assert.Equal(t, 0, len(agenttest.All[agent.PlanUsage](r.Ask("go"))))
}

func TestCLICostSurvivesAKill(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Text("fine"), bash("true"), bash("kill -9 $PPID"), bash("true"), modelapi.Text("fine"),
	)).Start()
	assert.Equal(t, calls(1), r.Ask("one").Spent())
	r.Restart().Deliver(agent.Prompt{Text: "two"})
	assert.Equal(t, calls(2), r.Until(agenttest.Is[agent.Exited]).Spent())
	assert.Equal(t, calls(2), r.Restart().Ask("three").Spent())
}
