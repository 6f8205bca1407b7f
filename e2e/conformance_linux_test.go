package e2e_test

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/ops/doctor"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const (
	task = "count the kumquats"
	// longTool leaves a child in another session, as real tools do.
	longTool = "setsid sleep 600 & echo ran >> began; sleep 600"
	// quickTakeover has drover take over soon from an agent that retries by itself.
	quickTakeover = "continue = { first_delay = '20ms', reset_margin = '0s', agent_retries = '2s' }\n"
)

// TestConformance holds every real agent to the same behaviour.
func TestConformance(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]func(*testing.T, realCLI){
		"answer": conformAnswer, "tool call": conformToolCall, "denial": conformDenial, "loop": conformLoop, "stop": conformStop,
		"transient error": conformTransient, "usage limit": conformUsageLimit, "auth failure": conformAuth,
		"idle exit": conformIdleExit, "agent killed": conformAgentKilled, "daemon killed": conformDaemonKilled,
	} {
		for _, cli := range clisInTurn(name) {
			t.Run(cli.name+"/"+name, func(t *testing.T) { scenario(t, cli) })
		}
	}
}

// inFirstTurn gives a reply for as long as no continue has come, so that an
// agent's own retries cannot get past it.
func inFirstTurn(reply func(modelapi.Request) modelapi.Reply) modelapi.Script {
	return func(r modelapi.Request) modelapi.Reply {
		if r.Count(continueWords) == 0 {
			return reply(r)
		}
		return modelapi.Text("done")
	}
}

func always(reply modelapi.Reply) func(modelapi.Request) modelapi.Reply {
	return func(modelapi.Request) modelapi.Reply { return reply }
}

func (u *user) modelSawTaskOnce(model *modelapi.Server) {
	u.Helper()
	for _, request := range model.Requests() {
		if times := request.Count(task); times != 1 {
			u.Fatalf("request %d has the task %d times: %q", request.Number, times, request.UserTexts())
		}
	}
}

func conformAnswer(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, modelapi.Sequence(modelapi.Text("There are seven of them.")))
	m := u.message(0, "run", task)
	assert.Equal(u, []any{cli.name, "There are seven of them.", drover.DispatchAccepted, 0}, []any{m.Agent, m.Text, m.DispatchState, m.Continues})
	u.modelSawTaskOnce(model)
	assert.Equal(u, int64(modelapi.InputTokens+modelapi.OutputTokens), m.Usage.Tokens)
	assert.Equal(u, cli.adapter().Traits().Cost, m.Usage.CostMicroUSD > 0)

	agents := decode[struct{ Agents []doctor.Agent }](u.exits(0, "doctor", "--json")).Agents
	checked := agents[slices.IndexFunc(agents, func(a doctor.Agent) bool { return a.Default })]
	assert.Equal(u, []any{cli.adapter().Traits().TestedVersion, []string{}}, []any{string(checked.Version), checked.Warnings})
}

func conformToolCall(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, modelapi.Sequence(modelapi.Shell("echo seven | tee -a count.txt"), cli.writes("note.txt", "eight\n"), modelapi.Text("done")))
	run := u.exits(0, "run", "--json", "-s", "s", task)
	assert.Equal(u, []any{"seven\n", "eight\n", int64(2)}, []any{u.read("count.txt"), u.read("note.txt"), decode[drover.Message](run).Usage.ToolCalls})
	assert.Contains(u, run.stderr.String(), "echo seven")
	assert.Contains(u, model.Await(2).ToolResults()[0].Text, "seven")
	assert.Contains(u, u.exits(0, "log", "s", "--json").stdout.String(), `note.txt\n@@\n+eight\n"`)
}

const denyTouch = "default_policy = 'mine'\npolicies.mine.rules = [{ action = 'deny', command = 'touch forbidden', reason = 'Not today.' }]\n"

func conformDenial(t *testing.T, cli realCLI) {
	u, _ := cli.newUser(t, modelapi.Sequence(modelapi.Shell("true && touch forbidden"), modelapi.Shell("touch allowed"), modelapi.Text("I may not.")))
	u.configure(denyTouch)
	m := u.message(0, "run", task)
	assert.Equal(u, []any{"I may not.", 1, false, true}, []any{m.Text, m.Denied, u.exists("forbidden"), u.exists("allowed")})
	assert.Equal(u, drover.ToolExecute, m.Denials[0].Tool.Kind)
	assert.Contains(u, m.Denials[0].Tool.Summary, "touch forbidden")
}

func conformLoop(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, modelapi.Sequence(modelapi.Shell("echo ran >> rounds; echo 'ld: library not found'")))
	m := u.message(4, "run", "-s", "s", task)
	assert.Equal(u, []any{drover.StopLoopDetected, "ran\nran\nran\n", 0}, []any{*m.StopReasonID, u.read("rounds"), len(u.agentProcesses())})
	// Gemini drops some repeats by itself, and those never reach drover.
	assert.Equal(u, []any{int64(6), true}, []any{m.Usage.ToolCalls, len(model.Requests()) == 6 || cli.name == "gemini"})
	assert.Equal(u, drover.AdmissionSessionHalted, u.message(3, "run", "-s", "s", "and now?").AdmissionReason)
}

func conformStop(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, modelapi.Sequence(modelapi.Shell(longTool), modelapi.Text("done")))
	u.exits(0, "send", "-s", "s", "--id", "m", task)
	u.awaitFile("began")
	tree := descendants(u.daemon().PID)
	u.exits(0, "stop", "s")
	assert.Equal(u, 0, len(survivors(tree))+len(u.agentProcesses()))
	m := u.message(6, "wait", "m")
	assert.Equal(u, []any{drover.OutcomeStopped, drover.DispatchAccepted}, []any{m.Outcome, m.DispatchState})

	u.exits(0, "run", "-s", "s", "and now?")
	last := model.AwaitMatch(func(r modelapi.Request) bool { return r.Count("and now?") > 0 })
	assert.Equal(u, []int{1, 0}, []int{last.Count(task), last.Count(continueWords)})
}

func conformTransient(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, inFirstTurn(always(modelapi.Error(modelapi.Failure{Status: 503}))))
	u.configure(quickTakeover)
	m := u.message(0, "run", "-s", "s", task)
	assert.Equal(u, []any{"done", 1}, []any{m.Text, m.Continues})
	assert.Contains(u, u.exits(0, "log", "s", "--json").stdout.String(), `"class":"transient"`)
	u.modelSawTaskOnce(model)
}

func conformUsageLimit(t *testing.T, cli realCLI) {
	resetsAt := time.Now().Add(3 * time.Hour)
	u, model := cli.newUser(t, inFirstTurn(func(modelapi.Request) modelapi.Reply {
		if cli.name == "opencode" {
			// It pays by key, so it never sees the headers of a plan.
			return modelapi.Error(modelapi.Failure{Status: 429, Message: "usage limit reached", RetryAfter: time.Until(resetsAt)})
		}
		return modelapi.UsageLimit(resetsAt)
	}))
	u.configure("continue = { first_delay = '1h', agent_retries = '2s' }")
	u.exits(0, "send", "-s", "s", "--id", "m", task)
	u.sees("s", `"type":"waiting"`)
	waiting := u.message(0, "show", "m")
	assert.Equal(u, drover.FailureUsageLimit, waiting.Failure.Class)
	if at := waiting.Failure.ResetsAt; at != nil && at.Sub(resetsAt).Abs() > 2*time.Minute {
		t.Errorf("it resets at %s, want %s", at, resetsAt)
	}
	assert.Equal(u, drover.AdmissionAccountHeld, u.message(0, "send", "-s", "other", "other work").AdmissionReason)
	u.exits(0, "stop", "other")

	u.exits(0, "resume", "--account", cli.name)
	assert.Equal(u, 1, u.message(0, "wait", "m").Continues)
	u.modelSawTaskOnce(model)
}

func conformAuth(t *testing.T, cli realCLI) {
	u, _ := cli.newUser(t, modelapi.Sequence(modelapi.Error(modelapi.Failure{Status: 401})))
	m := u.message(1, "run", task)
	assert.Equal(u, []any{drover.FailureAuth, 0}, []any{m.Failure.Class, m.Continues})
	assert.Contains(u, u.exits(0, "status").stdout.String(), "account "+cli.name+" is held")
}

func conformIdleExit(t *testing.T, cli realCLI) {
	u, model := cli.newUser(t, modelapi.Sequence(modelapi.Text("seven"), modelapi.Text("still seven")))
	u.configure("idle_exit = '100ms'")
	u.exits(0, "run", "-s", "s", task)
	u.allEnd(patience, descendants(u.daemon().PID))
	m := u.message(0, "run", "-s", "s", "and now?")
	assert.Equal(u, []any{"still seven", int64(modelapi.InputTokens + modelapi.OutputTokens)}, []any{m.Text, m.Usage.Tokens})
	u.modelSawTaskOnce(model)
}

func conformAgentKilled(t *testing.T, cli realCLI) {
	conformKill(t, cli, func(u *user, tree [][]process) { assert.Equal(u, true, tree[1][0].signal(syscall.SIGKILL)) })
}

func conformDaemonKilled(t *testing.T, cli realCLI) {
	conformKill(t, cli, func(u *user, _ [][]process) { u.killDaemon() })
}

func conformKill(t *testing.T, cli realCLI, kill func(*user, [][]process)) {
	u, model := cli.newUser(t, inFirstTurn(func(r modelapi.Request) modelapi.Reply {
		if len(r.ToolResults()) > 0 {
			// Gemini outlives its launcher for long enough to call the model once more.
			return modelapi.Hang()
		}
		return modelapi.Shell(longTool)
	}))
	u.exits(0, "send", "-s", "s", "--id", "m", task)
	u.exits(0, "send", "-s", "s", "--id", "queued", "and then?")
	u.awaitFile("began")
	tree := generations(u.daemon().PID)
	kill(u, tree)
	u.allEnd(promisedEnd, slices.Concat(tree...))

	both := decode[[]drover.Message](u.exits(0, "wait", "m", "queued", "--json"))
	assert.Equal(u, []any{drover.DispatchAccepted, 1, "ran\n"}, []any{both[0].DispatchState, both[0].Continues, u.read("began")})
	u.modelSawTaskOnce(model)
}
