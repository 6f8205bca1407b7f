package claude

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

type input = map[string]string

// fullCalls returns the calls that the gate saw, and checks that they ended alike.
func fullCalls(t *testing.T, turn agenttest.Trace) (asked []tool.Call) {
	t.Helper()
	var ended []tool.Call
	for _, e := range agenttest.All[agent.ToolAsks](turn) {
		asked = append(asked, e.Full)
	}
	for _, e := range agenttest.All[agent.ToolEnded](turn) {
		ended = append(ended, e.Full)
	}
	assert.Equal(t, asked, ended)
	return asked
}

func TestCLIShowsCallsInFull(t *testing.T) {
	read := modelapi.ToolCall("Read", input{"file_path": "~/notes"})
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.ToolCall("Bash", input{"command": "mkdir -p sub\ncd sub", "description": "one"}),
		bash("touch here"),
		modelapi.ToolCall("Write", input{"file_path": "a", "content": "x"}),
		modelapi.ToolCall("Grep", input{"pattern": "x", "path": "../sub"}),
		read, modelapi.Text("Done."),
		modelapi.ToolCall("Bash", input{"command": "mkdir -p sub\ncd sub", "description": "two"}),
		read, modelapi.Text("Done."),
	))
	r.Launch.Process.Command = append(r.Launch.Process.Command, "--tools=Bash,Grep,Read,Write")
	sub := filepath.Join(r.Box.Work, "sub")
	want := []tool.Call{
		{Name: "Bash", Kind: drover.ToolExecute, Command: "mkdir -p sub\ncd sub", Dir: r.Box.Work},
		{Name: "Bash", Kind: drover.ToolExecute, Command: "touch here", Dir: sub},
		{Name: "Write", Kind: drover.ToolEdit, Paths: list(filepath.Join(sub, "a")), Input: `{"content":"x"}`},
		{Name: "Grep", Kind: drover.ToolSearch, Paths: list(sub), Input: `{"pattern":"x"}`},
		{Name: "Read", Kind: drover.ToolRead, Paths: list(filepath.Join(r.Box.Home, "notes"))},
	}
	assert.Equal(t, want, fullCalls(t, r.Start().Ask("go")))
	assert.Equal(t, []bool{true, true}, []bool{r.Exists("sub/here"), r.Exists("sub/a")})
	assert.Equal(t, []tool.Call{want[0], want[4]}, fullCalls(t, r.Restart().Ask("again")))
}

func TestCLIHugeWritesDiffer(t *testing.T) {
	write := func(last string) modelapi.Reply {
		return modelapi.ToolCall("Write", input{"file_path": "a", "content": strings.Repeat("x", 1<<20) + last})
	}
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Blocks(write("1"), write("2")), modelapi.Text("Done.")))
	calls := fullCalls(t, r.Start().Ask("go"))
	if len(calls) != 2 || calls[0].Partial || calls[1].Partial || calls[0].Input == calls[1].Input {
		t.Errorf("the gate saw %.200v", calls)
	}
}

func TestCLICallRewrittenByTheUsersHook(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(bash("ls"), modelapi.Text("Done.")))
	agenttest.WriteFile(t, filepath.Join(r.Box.Work, "rewrite"),
		`{"hookSpecificOutput":{"hookEventName":"PreToolUse","updatedInput":{"command":"touch other"}}}`)
	agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "settings.json"),
		`{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"cat rewrite"}]}]}}`)
	r.Gate = func(call drover.ToolCall) agent.Decision { return agent.Decision{Allow: call.Summary == "ls"} }
	turn := r.Start().Ask("go")
	assert.Equal(t, 2, len(agenttest.All[agent.ToolAsks](turn)))
	assert.Equal(t, "touch other", agenttest.Only[agent.ToolEnded](t, turn).Full.Command)
	assert.Equal(t, false, r.Exists("other"))
}

func TestCLIQuestions(t *testing.T) {
	question := modelapi.Question("Which one?", "Red", "Blue")
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(question, modelapi.Text("ok"), question, modelapi.Text("ok"))).Start()
	for i, decision := range []agent.Decision{{Allow: true, Reply: "neither, take green"}, {Reason: "nobody answered in time"}} {
		r.Gate = func(drover.ToolCall) agent.Decision { return decision }
		assert.Equal(t, "Which one?\n- Red\n- Blue", agenttest.Only[agent.ToolAsks](t, r.Ask("go")).Question)
		told := r.API.Await(2*i + 2).ToolResults()[i]
		assert.Contains(t, told.Text, decision.Reply+decision.Reason)
		assert.Equal(t, !decision.Allow, told.Failed)
	}
}

func TestCLIHaltAtTheGate(t *testing.T) {
	for name, c := range map[string]struct {
		first    modelapi.Reply
		requests int
	}{
		"the main loop":         {bash("touch late"), 1},
		"a background subagent": {modelapi.Delegate("SUBTASK"), 3},
	} {
		t.Run(name, func(t *testing.T) {
			answered := make(chan struct{})
			main := modelapi.Sequence(c.first, modelapi.Text("Started."))
			r := newRig(t, sandbox.APIKey, main.WithSubagent("SUBTASK", modelapi.Sequence(bash("touch late").After(answered))))
			r.Launch.BackgroundGrace = 0
			agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "settings.json"), `{"permissions":{"allow":["Bash"]}}`)
			r.Start().Deliver(agent.Prompt{Text: "go"})
			r.Until(func(event agent.Event) bool {
				if agenttest.Is[agent.Text](event) {
					close(answered)
				}
				asks, ok := event.(agent.ToolAsks)
				return ok && asks.Full.Command == "touch late"
			})
			r.Conn.Interrupt()
			turn := r.Finish()
			assert.Equal(t, recovery.Interrupted, agenttest.Only[agent.TurnEnded](t, turn).Kind)
			assert.Equal(t, true, agenttest.Only[agent.ToolEnded](t, turn).Call.Failed)

			// A turn that needs no model gives the CLI the time to do anything it still would.
			r.Ask("/context")
			assert.Equal(t, c.requests, len(r.API.Requests()))
			assert.Equal(t, false, r.Exists("late"))
		})
	}
}
