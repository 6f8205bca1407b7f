package codex

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func nextAsk(t *testing.T, r *agenttest.Rig) agent.ToolAsks {
	t.Helper()
	return agenttest.Only[agent.ToolAsks](t, r.Until(agenttest.Is[agent.ToolAsks]))
}

func TestAHaltAtTheGateRunsNothingMore(t *testing.T) {
	for _, model := range []string{"gpt-5.5", scriptingModel} {
		t.Run(model, func(t *testing.T) {
			bothWays(t, sequence(modelapi.Shell("touch made"), modelapi.Text("next")), func(t *testing.T, r *agenttest.Rig) {
				r.Launch.Model = model
				r.Start().Deliver(agent.Prompt{Text: "go"})
				nextAsk(t, r)
				r.Conn.Interrupt()
				agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, r.Finish()), agent.TurnEnded{Kind: recovery.Interrupted})
				agenttest.Same(t, len(r.API.Requests()), 1)

				agenttest.Same(t, r.Ask("again").Text(), "next")
				agenttest.Same(t, r.API.Await(2).LastUserText(), "again")
				agenttest.Shut(r.Conn)
				agenttest.Same(t, r.Exists("made"), false)
			})
		})
	}
}

func TestAHaltAtASubagentsGateRunsNothingMore(t *testing.T) {
	script := func() modelapi.Script {
		return family(
			modelapi.Sequence(modelapi.SpawnAgent(task), modelapi.ToolCall("wait_agent", struct{}{})),
			modelapi.Sequence(modelapi.Shell("touch made")),
		)
	}
	bothWays(t, script, func(t *testing.T, r *agenttest.Rig) {
		r.Launch.Model = scriptingModel
		r.Start().Deliver(agent.Prompt{Text: "go"})
		r.Until(func(event agent.Event) bool {
			asks, ok := event.(agent.ToolAsks)
			return ok && asks.Call.Subagent
		})
		r.Conn.Interrupt()
		r.Gate = nil
		agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, r.Finish()), agent.TurnEnded{Kind: recovery.Interrupted, Unfit: true})
		agenttest.Shut(r.Conn)
		agenttest.Same(t, r.Exists("made"), false)
		var bySubagent int
		for _, request := range r.API.Requests() {
			bySubagent += min(request.Count(task), 1)
		}
		agenttest.Same(t, bySubagent, 1)
	})
}

func TestAScriptThatYieldsDoesNotDropTheAsk(t *testing.T) {
	script := modelapi.Freeform("exec", `const late = tools.exec_command({cmd: "echo late"});
		await new Promise(done => setTimeout(done, 200));
		await tools.exec_command({cmd: "echo early"});
		yield_control();
		await late;`)
	r := newRig(t, modelapi.Sequence(script, modelapi.Text("done")))
	r.Launch.Model = scriptingModel
	r.Start().Deliver(agent.Prompt{Text: "go"})
	late := nextAsk(t, r)
	agenttest.Same(t, late.Full.Command, "echo late")
	r.Until(agenttest.Is[agent.ToolEnded])
	// Nothing signals that a model call does not come.
	select {
	case event := <-r.Conn.Events():
		t.Fatalf("%+v came during the ask", event)
	case <-time.After(time.Second):
	}
	agenttest.Same(t, len(r.API.Requests()), 1)
	late.Answer(agent.Decision{Allow: true})
	agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, r.Finish()).Answer, "done")
	agenttest.Contains(t, heard(r.API.Await(2)), "Script running")
}

func TestAQuestionGoesToThePersonAndTheReplyToTheModel(t *testing.T) {
	type object = map[string]any
	for name, c := range map[string]struct {
		model, setting string
		question       object
		want           string
	}{
		questionTool: {"gpt-5.5", "features.default_mode_request_user_input = true", object{
			"id": "q", "header": "Colour", "question": "Which one?",
			"options": []object{{"label": "red", "description": "warm"}, {"label": "blue", "description": "cold"}},
		}, "Which one?\n- red: warm\n- blue: cold"},
		asyncQuestionTool: {scriptingModel, "", object{"title": "Which one?", "options": []string{"red", "blue"}}, "Which one?\n- red\n- blue"},
	} {
		t.Run(name, func(t *testing.T) {
			ask := modelapi.ToolCall(name, object{"questions": []object{c.question}})
			r := newRig(t, modelapi.Sequence(ask, ask, modelapi.Text("done")))
			configure(t, r, c.setting)
			r.Launch.Model = c.model
			r.Start().Deliver(agent.Prompt{Text: "go"})
			first := nextAsk(t, r)
			agenttest.Same(t, first.Question, c.want)
			first.Answer(agent.Decision{Allow: true, Reply: "Neither, make it green."})
			nextAsk(t, r).Answer(agent.Decision{Reason: "Nobody came."})
			agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, r.Finish()).Answer, "done")
			agenttest.Contains(t, heard(r.API.Await(2)), "Neither, make it green.")
			agenttest.Contains(t, heard(r.API.Await(3)), "Nobody came")
		})
	}
}

func TestUsageComesBeforeTheAskAndOnceAcrossAKill(t *testing.T) {
	// Codex runs a call as soon as it has streamed, well before this reply ends.
	ends := make(chan struct{})
	paid := modelapi.Shell("true").Using(modelapi.Usage{Input: 30, CacheRead: 500, Output: 7}).EndingAfter(ends)
	r := newRig(t, modelapi.Sequence(modelapi.Text("one"), paid, modelapi.Text("two")))
	pid := filepath.Join(r.Box.Home, "pid")
	r.Launch.Process.Command = []string{"sh", "-c", `echo $$ > ` + pid + `; exec "$0" "$@"`, r.Launch.Process.Command[0]}
	plain := agent.Spent{Tokens: modelapi.InputTokens + modelapi.OutputTokens, Output: modelapi.OutputTokens}
	agenttest.Same(t, agenttest.Only[agent.Spent](t, r.Start().Ask("first")), plain)

	r.Deliver(agent.Prompt{Text: "second"})
	r.API.Await(2)
	time.AfterFunc(300*time.Millisecond, func() { close(ends) })
	agenttest.Same(t, agenttest.Only[agent.Spent](t, r.Until(agenttest.Is[agent.ToolAsks])), agent.Spent{Tokens: 537, Cached: 500, Output: 7})
	codex, err := strconv.Atoi(strings.TrimSpace(read(t, pid)))
	agenttest.Check(t, err)
	agenttest.Check(t, syscall.Kill(codex, syscall.SIGKILL))
	agenttest.Same(t, r.Until(agenttest.Is[agent.Exited]).Spent().Tokens, 0)

	agenttest.Same(t, agenttest.Only[agent.Spent](t, r.Restart().Ask("third")), plain)
}

func TestThePlansUsage(t *testing.T) {
	reset := time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	ok := modelapi.Text("ok")
	r := newRig(t, modelapi.Sequence(ok, ok.OnPlan(0.25, reset), ok.OnOverage(reset), modelapi.UsageLimit(reset))).Start()
	for _, want := range [][]agent.PlanUsage{
		nil,
		{{Windows: []recovery.Window{{Name: "5h", Used: 0.25, ResetsAt: reset}}}},
		{{Windows: []recovery.Window{{Name: "5h", Used: 1, ResetsAt: reset}}, Overage: true}},
		nil,
	} {
		agenttest.Same(t, agenttest.All[agent.PlanUsage](r.Ask("go")), want)
	}
}
