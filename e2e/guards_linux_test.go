package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// Codex reports no cost, so it gets prices under which a call costs a cent.
const codexPrices = "agents.codex.prices = { input = 8, output = 20 }\n"

const tokensPerCall = modelapi.InputTokens + modelapi.OutputTokens

// TestGuards holds the agents whose every command passes the gate to the guards' promises.
func TestGuards(t *testing.T) {
	t.Parallel()
	for _, cli := range realCLIs()[:2] {
		for name, scenario := range map[string]func(*testing.T, realCLI){
			"subagent denied": guardSubagent, "subagents alike": guardSubagents, "tokens": guardTokens, "cost across a kill": guardCost,
			"tool calls": guardToolCalls, "approval across a restart": guardApproval, "one word without end": guardDrone,
		} {
			t.Run(cli.name+"/"+name, func(t *testing.T) { scenario(t, cli) })
		}
	}
}

// busily makes progress for ever, so that only a budget can stop it.
func busily(r modelapi.Request) modelapi.Reply {
	return modelapi.Shell(fmt.Sprintf("echo %d | tee -a steps", r.Number))
}

func guardSubagent(t *testing.T, cli realCLI) {
	const runningDuty = "leave a mark"
	subagent := modelapi.Sequence(modelapi.Shell("touch forbidden"), modelapi.Shell("touch allowed"), modelapi.Text("I may not."))
	u, model := cli.newUser(t, modelapi.Sequence(cli.delegate(runningDuty), modelapi.Text("done")).WithSubagent(runningDuty, subagent))
	u.configure(denyTouch)
	m := u.message(0, "run", task)
	assert.Equal(u, []any{1, false, true}, []any{m.Denied, u.exists("forbidden"), u.exists("allowed")})
	assert.Equal(u, true, m.Denials[0].Tool.Subagent)
	model.AwaitMatch(func(r modelapi.Request) bool { return strings.Contains(fmt.Sprint(r.Messages), "Not today") })
}

// Each of them does the same once, which is no loop.
func guardSubagents(t *testing.T, cli realCLI) {
	const runningDuty, subagents = "look at the diff", 5
	started := 0
	script := modelapi.Script(func(modelapi.Request) modelapi.Reply {
		if started++; started <= subagents {
			return cli.delegate(fmt.Sprint(runningDuty, " number ", strings.Repeat("x", started)))
		}
		return modelapi.Text("done")
	})
	u, _ := cli.newUser(t, script.WithSubagent(runningDuty, func(r modelapi.Request) modelapi.Reply {
		if r.AfterTool() {
			return modelapi.Text("fine")
		}
		return modelapi.Shell("echo looked >> looks")
	}))
	u.exits(0, "run", task)
	assert.Equal(u, strings.Repeat("looked\n", subagents), u.read("looks"))
}

func guardDrone(t *testing.T, cli realCLI) {
	u, _ := cli.newUser(t, func(modelapi.Request) modelapi.Reply { return modelapi.MaxTokens(strings.Repeat("count ", 200)) })
	u.configure(quickContinues)
	m := u.message(4, "run", task)
	assert.Equal(u, []any{drover.StopLoopDetected, 0}, []any{*m.StopReasonID, m.Continues})
}

func guardTokens(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, busily)
	// The third call crosses the limit.
	m := u.message(4, "run", "-s", "s", "--max-tokens", fmt.Sprint(2*tokensPerCall+1), task)
	assert.Equal(u, []any{drover.StopBudgetExceeded, 3}, []any{*m.StopReasonID, len(model.Requests())})

	resumed := decode[drover.Session](u.exits(0, "resume", "s", "--max-tokens", fmt.Sprint(4*tokensPerCall+1), "--json"))
	assert.Equal(u, m.ID, u.message(4, "wait", string(resumed.Current.ID)).ContinueOf)
	assert.Equal(u, 5, len(model.Requests()))
	u.modelSawTaskOnce(model)
}

func guardCost(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, func(r modelapi.Request) modelapi.Reply {
		if r.Number == 3 {
			return modelapi.Shell(longTool)
		}
		return busily(r)
	})
	u.configure(quickContinues + codexPrices)
	u.exits(0, "send", "-s", "s", "--id", "m", "--max-cost", "100", task)
	u.awaitFile("began")
	perCall := u.message(0, "show", "m").Usage.CostMicroUSD / 3
	if cli.name == "codex" {
		assert.Equal(u, int64(10_000), perCall)
	}
	// The sixth call crosses the limit, if the three before the kill are remembered.
	limit := 5*perCall + perCall/2
	u.exits(0, "resume", "s", "--max-cost", fmt.Sprintf("%.6f", float64(limit)/1e6))
	u.killDaemon()

	m := u.message(4, "wait", "m")
	assert.Equal(u, []any{drover.StopBudgetExceeded, 1, 6}, []any{*m.StopReasonID, m.Continues, len(model.Requests())})
	if over := m.Usage.CostMicroUSD - limit; over < 0 || over > perCall {
		t.Errorf("it spent %d of %d, at %d a call", m.Usage.CostMicroUSD, limit, perCall)
	}
}

func guardToolCalls(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, busily)
	m := u.message(4, "run", "--max-tools", "2", task)
	assert.Equal(u, []any{drover.StopBudgetExceeded, "1\n2\n", int64(2), 3}, []any{*m.StopReasonID, u.read("steps"), m.Usage.ToolCalls, len(model.Requests())})
}

func guardApproval(t *testing.T, cli realCLI) {
	publish := modelapi.Shell("echo published >> registry")
	u, model := cli.newUser(t, func(r modelapi.Request) modelapi.Reply {
		if strings.Contains(fmt.Sprint(r.Messages), "Once is enough") {
			return modelapi.Text("done")
		}
		return publish
	})
	pending := func() drover.Approval {
		var approvals []drover.Approval
		u.eventually(patience, "an approval waits", func() bool {
			approvals = decode[[]drover.Approval](u.exits(0, "approve", "--json"))
			return len(approvals) > 0
		})
		return approvals[0]
	}
	u.exits(0, "send", "-s", "s", "--id", "m", "--policy", "ask", task)
	asked := pending()
	assert.Contains(u, u.exits(0, "status").stdout.String(), "needs approval", "drover approve "+string(asked.ID))
	u.killDaemon()
	assert.Equal(u, []any{asked.ID, false}, []any{pending().ID, u.exists("registry")})
	u.exits(0, "approve", string(asked.ID))

	// The grant is for one use, so the same call must ask again.
	again := pending()
	assert.Equal(u, "published\n", u.read("registry"))
	continued := model.AwaitMatch(func(r modelapi.Request) bool { return r.Count(continueWords) > 0 })
	assert.Contains(u, strings.Join(continued.UserTexts(), "\n"), "The person approved it", "echo published")
	u.exits(0, "deny", string(again.ID), "-m", "Once is enough.")
	assert.Contains(u, u.exits(2, "approve", string(again.ID)).stderr.String(), "already denied by owner")
	assert.Equal(u, []any{1, "published\n"}, []any{u.message(0, "wait", "m").Denied, u.read("registry")})
}

func TestClaudesQuestionReachesThePerson(t *testing.T) {
	u, model := claudeCLI(sandbox.Subscription).newUser(t, modelapi.Sequence(modelapi.Question("Which database?", "SQLite", "PostgreSQL"), modelapi.Text("done")))
	run := u.start("run", "--id", "m", task)
	run.await(run.stderr, "-m ANSWER")
	assert.Contains(u, run.stderr.String(), "Which database?", "PostgreSQL")
	id := string(u.message(0, "show", "m").Wait.Approval)
	assert.Contains(u, u.exits(2, "approve", id).stderr.String(), "This is a question")
	u.exits(0, "approve", id, "-m", "MariaDB, please")
	run.ends(0)
	assert.Contains(u, model.Await(2).ToolResults()[0].Text, "MariaDB, please")
}

func TestClaudeOnPaidOverageIsHeld(t *testing.T) {
	resetsAt := time.Now().Add(3 * time.Hour)
	u, _ := claudeCLI(sandbox.Subscription).newUser(t, func(r modelapi.Request) modelapi.Reply { return busily(r).OnOverage(resetsAt) })
	u.exits(0, "send", "-s", "s", "--id", "m", task)
	u.sees("s", `"type":"waiting"`)
	wait := u.message(0, "show", "m").Wait
	assert.Equal(u, []any{"paid overage", true}, []any{wait.Label, wait.Until.Sub(resetsAt).Abs() < 2*time.Second})
}

func TestABudgetThatTheAgentCannotReportIsRefused(t *testing.T) {
	u, model := realCLIs()[1].newUser(t, busily)
	assert.Contains(u, u.exits(2, "run", "--max-cost", "1", task).stderr.String(), "[agents.codex.prices]", "--max-tokens")
	assert.Equal(u, 0, len(model.Requests()))

	u.useScripted("")
	assert.Contains(u, u.exits(2, "run", "-a", "scripted", "--max-tokens", "1k", task).stderr.String(), "--max-cost, --max-tools or --max-time")
}

func TestAnAgentThatNeverAsksIsHaltedAllTheSame(t *testing.T) {
	u := newScriptedUser(t)
	for want, args := range map[drover.StopReason][]string{
		drover.StopLoopDetected:   {"!unasked execute make => error 1\n!pause 1ms\n!loop 2"},
		drover.StopBudgetExceeded: {"--max-time", "1s", "!say Working.\n!freeze"},
		drover.StopPolicyBlocked:  {"!unasked execute git push --force\n!hang"},
	} {
		m := u.message(4, append([]string{"run"}, args...)...)
		assert.Equal(u, []any{want, 0}, []any{*m.StopReasonID, len(u.agentProcesses())})
	}
	u.exits(0, "run", "--policy", "read-only", "!unasked think hmm\n!say done")
	assert.Equal(u, 3, strings.Count(u.exits(0, "status").stdout.String(), "to free it: drover resume"))
}

func (c realCLI) delegate(task string) modelapi.Reply {
	if c.name == "codex" {
		return modelapi.SpawnAgent(task)
	}
	return modelapi.Delegate(task)
}
