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
	"github.com/drover-sh/drover/internal/sys/assert"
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
				assert.Equal(t, agent.TurnEnded{Kind: recovery.Interrupted}, agenttest.Only[agent.TurnEnded](t, r.Finish()))
				assert.Equal(t, 1, len(r.API.Requests()))

				assert.Equal(t, "next", r.Ask("again").Text())
				assert.Equal(t, "again", r.API.Await(2).LastUserText())
				agenttest.Shut(r.Conn)
				assert.Equal(t, false, r.Exists("made"))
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
		assert.Equal(t, agent.TurnEnded{Kind: recovery.Interrupted, Unfit: true}, agenttest.Only[agent.TurnEnded](t, r.Finish()))
		agenttest.Shut(r.Conn)
		assert.Equal(t, false, r.Exists("made"))
		var bySubagent int
		for _, request := range r.API.Requests() {
			bySubagent += min(request.Count(task), 1)
		}
		assert.Equal(t, 1, bySubagent)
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
	assert.Equal(t, "echo late", late.Full.Command)
	r.Until(agenttest.Is[agent.ToolEnded])
	// Nothing signals that a model call does not come.
	select {
	case event := <-r.Conn.Events():
		t.Fatalf("%+v came during the ask", event)
	case <-time.After(time.Second):
	}
	assert.Equal(t, 1, len(r.API.Requests()))
	late.Answer(agent.Decision{Allow: true})
	assert.Equal(t, "done", agenttest.Only[agent.TurnEnded](t, r.Finish()).Answer)
	assert.Contains(t, heard(r.API.Await(2)), "Script running")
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
			assert.Equal(t, c.want, first.Question)
			first.Answer(agent.Decision{Allow: true, Reply: "Neither, make it green."})
			nextAsk(t, r).Answer(agent.Decision{Reason: "Nobody came."})
			assert.Equal(t, "done", agenttest.Only[agent.TurnEnded](t, r.Finish()).Answer)
			assert.Contains(t, heard(r.API.Await(2)), "Neither, make it green.")
			assert.Contains(t, heard(r.API.Await(3)), "Nobody came")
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
	assert.Equal(t, plain, agenttest.Only[agent.Spent](t, r.Start().Ask("first")))

	r.Deliver(agent.Prompt{Text: "second"})
	r.API.Await(2)
	time.AfterFunc(300*time.Millisecond, func() { close(ends) })
	assert.Equal(t, agent.Spent{Tokens: 537, Cached: 500, Output: 7}, agenttest.Only[agent.Spent](t, r.Until(agenttest.Is[agent.ToolAsks])))
	codex, err := strconv.Atoi(strings.TrimSpace(read(t, pid)))
	assert.NoError(t, err)
	assert.NoError(t, syscall.Kill(codex, syscall.SIGKILL))
	assert.Equal(t, 0, r.Until(agenttest.Is[agent.Exited]).Spent().Tokens)

	assert.Equal(t, plain, agenttest.Only[agent.Spent](t, r.Restart().Ask("third")))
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
		assert.Equal(t, want, agenttest.All[agent.PlanUsage](r.Ask("go")))
	}
}
