package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func denyAll(drover.ToolCall) agent.Decision { return agent.Decision{Reason: "Not on Fridays."} }

const (
	// scriptingModel calls its tools from JavaScript.
	scriptingModel = "gpt-6.2-sol"
	task           = "the subagent's task"
	hooksOff       = "features.hooks = false"
	readOnly       = `sandbox_mode = "read-only"`
)

// family plays a model that gives task to a subagent.
func family(parent, child modelapi.Script) modelapi.Script {
	return func(request modelapi.Request) modelapi.Reply {
		if request.Count(task) > 0 {
			return child(request)
		}
		return parent(request)
	}
}

// asked names the calls that came to the gate.
func asked(events agenttest.Trace) (names []string) {
	for _, asks := range agenttest.All[agent.ToolAsks](events) {
		names = append(names, asks.Full.Name+map[bool]string{true: " by a subagent"}[asks.Call.Subagent])
	}
	return names
}

// heard is all the text of a request.
func heard(request modelapi.Request) string { return fmt.Sprint(request.Messages) }

// bothWays runs a test with the hooks, and with approvals alone.
func bothWays(t *testing.T, script func() modelapi.Script, test func(*testing.T, *agenttest.Rig)) {
	t.Helper()
	t.Parallel()
	for name, setting := range map[string]string{"hooks": "", "approvals": hooksOff} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, script())
			configure(t, r, setting)
			test(t, r)
		})
	}
}

func sequence(first modelapi.Reply, rest ...modelapi.Reply) func() modelapi.Script {
	return func() modelapi.Script { return modelapi.Sequence(first, rest...) }
}

func TestACallIsTheSameInFullAtBothEventsAndAfterAResume(t *testing.T) {
	command := modelapi.ToolCall("exec_command", map[string]string{"cmd": `echo "$A" 'it'\''s' \!` + "\necho two", "workdir": "sub"})
	patch := modelapi.Freeform("apply_patch", "*** Begin Patch\n*** Add File: a\n+text\n*** Update File: b\n*** Move to: sub/c\n@@\n-old\n+new\n*** End Patch\n")
	done := modelapi.Text("done")
	bothWays(t, sequence(command, patch, done, command, patch, done), func(t *testing.T, r *agenttest.Rig) {
		in := func(name string) string { return filepath.Join(r.Box.Work, name) }
		assert.NoError(t, os.Mkdir(in("sub"), 0o700))
		agenttest.WriteFile(t, in("b"), "old\n")
		fulls := func(events agenttest.Trace) (calls []tool.Call) {
			ended := agenttest.All[agent.ToolEnded](events)
			for i, asks := range agenttest.All[agent.ToolAsks](events) {
				assert.Equal(t, asks.Full, ended[i].Full)
				calls = append(calls, asks.Full)
			}
			return calls
		}

		r.Gate = denyAll
		denied := fulls(r.Start().Ask("go"))
		assert.Equal(t, []tool.Call{
			{Name: "exec_command", Kind: drover.ToolExecute, Command: `echo "$A" 'it'\''s' \!` + "\necho two", Dir: in("sub")},
			{Name: "apply_patch", Kind: drover.ToolEdit, Paths: []string{in("a"), in("b"), in("sub/c")}, Input: denied[1].Input},
		}, denied)
		assert.Contains(t, denied[1].Input, `-old\n+new`)

		r.Gate = agenttest.AllowAll
		assert.Equal(t, denied, fulls(r.Restart().Ask("again")))
		assert.Equal(t, "new\n", read(t, in("sub/c")))
	})
}

func TestADeniedPatchNamesItsPathAndTheModelHearsWhy(t *testing.T) {
	bothWays(t, sequence(addFile("new.txt"), modelapi.Text("very well")), func(t *testing.T, r *agenttest.Rig) {
		r.Gate = denyAll
		events := r.Start().Ask("go")
		call := agenttest.Only[agent.ToolAsks](t, events).Call
		assert.Equal(t, drover.ToolCall{ID: call.ID, Name: "apply_patch", Kind: drover.ToolEdit, Summary: filepath.Join(r.Box.Work, "new.txt")}, call)
		assert.Equal(t, agent.TurnEnded{Kind: recovery.Answered, Answer: "very well"}, agenttest.Only[agent.TurnEnded](t, events))
		assert.Equal(t, false, r.Exists("new.txt"))
		assert.Equal(t, true, r.API.Await(2).ToolResults()[0].Failed)
		assert.Contains(t, heard(r.API.Await(2)), "Not on Fridays")
	})
}

func TestAPatchInsideACommandIsSeenAsAPatch(t *testing.T) {
	wrapped := modelapi.Shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: made\n+text\n*** End Patch\nEND")
	r := newRig(t, modelapi.Sequence(wrapped, modelapi.Text("done"))).Start()
	r.Gate = func(call drover.ToolCall) agent.Decision {
		return agent.Decision{Allow: call.Kind == drover.ToolExecute}
	}
	assert.Equal(t, []string{"exec_command", "apply_patch"}, asked(r.Ask("go")))
	assert.Equal(t, false, r.Exists("made"))
}

func TestADeniedCommandOfASubagentNeverRuns(t *testing.T) {
	for _, model := range []string{"gpt-5.5", scriptingModel} {
		for _, setting := range []string{"", hooksOff, `sandbox_mode = "workspace-write"`} {
			t.Run(model+" "+setting, func(t *testing.T) {
				counted := make(chan struct{})
				r := newRig(t, family(
					modelapi.Sequence(modelapi.SpawnAgent(task), modelapi.Text("parent").After(counted)),
					modelapi.Sequence(modelapi.Shell("touch denied"), modelapi.Shell("touch allowed"), modelapi.Text("child").Using(modelapi.Usage{Input: 7})),
				))
				configure(t, r, setting)
				r.Launch.Model = model
				r.Gate = func(call drover.ToolCall) agent.Decision {
					return agent.Decision{Allow: call.Summary != "touch denied"}
				}
				r.Start().Deliver(agent.Prompt{Text: "go"})
				// The parent is still at work when the subagent's last tokens count.
				events := r.Until(func(event agent.Event) bool { return event == agent.Spent{Tokens: 7} })
				assert.Equal(t, 3*(modelapi.InputTokens+modelapi.OutputTokens)+7, events.Spent().Tokens)
				close(counted)
				r.Finish()
				assert.Contains(t, fmt.Sprint(asked(events)), "exec_command by a subagent exec_command by a subagent")
				assert.Equal(t, false, r.Exists("denied"))
				assert.Equal(t, true, r.Exists("allowed"))
			})
		}
	}
}

// mcpServer has one tool, which makes a file.
const mcpServer = `while read -r line; do
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"m","version":"1"}}' ;;
	*'"tools/list"'*) result='{"tools":[{"name":"make-it","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) touch made; result='{"content":[{"type":"text","text":"made it"}]}' ;;
	*) continue ;;
	esac
	id=${line#*'"id":'}
	echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$result}"
done`

func TestAnMCPCallPassesTheGate(t *testing.T) {
	for _, setting := range []string{"", readOnly, hooksOff, hooksOff + "\n" + readOnly, `mcp_servers.my-own.default_tools_approval_mode = "approve"`} {
		t.Run(setting, func(t *testing.T) {
			call, done := modelapi.Freeform("exec", `text(await tools.mcp__my_own__make_it({b: 1, a: 2}))`), modelapi.Text("done")
			r := newRig(t, modelapi.Sequence(call, done, call, done))
			server := filepath.Join(r.Box.Home, "server")
			agenttest.WriteFile(t, server, mcpServer)
			configure(t, r, fmt.Sprintf("%s\nmcp_servers.my-own.command = 'sh'\nmcp_servers.my-own.args = [%q]\nmcp_servers.my-own.required = true", setting, server))
			r.Launch.Model, r.Gate = scriptingModel, denyAll
			want := tool.Call{Name: "mcp__my_own__make_it", Kind: drover.ToolOther, Input: `{"a":2,"b":1}`}
			assert.Equal(t, want, agenttest.Only[agent.ToolAsks](t, r.Start().Ask("go")).Full)
			assert.Equal(t, false, r.Exists("made"))

			r.Gate = agenttest.AllowAll
			events := r.Ask("again")
			assert.Equal(t, want, agenttest.Only[agent.ToolAsks](t, events).Full)
			ended := agenttest.Only[agent.ToolEnded](t, events)
			assert.Equal(t, want, ended.Full)
			assert.Equal(t, "made it", ended.Output)
			assert.Equal(t, true, r.Exists("made"))
		})
	}
}
