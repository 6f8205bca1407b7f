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
		agenttest.Check(t, os.Mkdir(in("sub"), 0o700))
		agenttest.WriteFile(t, in("b"), "old\n")
		fulls := func(events agenttest.Trace) (calls []tool.Call) {
			ended := agenttest.All[agent.ToolEnded](events)
			for i, asks := range agenttest.All[agent.ToolAsks](events) {
				agenttest.Same(t, ended[i].Full, asks.Full)
				calls = append(calls, asks.Full)
			}
			return calls
		}

		r.Gate = denyAll
		denied := fulls(r.Start().Ask("go"))
		agenttest.Same(t, denied, []tool.Call{
			{Name: "exec_command", Kind: drover.ToolExecute, Command: `echo "$A" 'it'\''s' \!` + "\necho two", Dir: in("sub")},
			{Name: "apply_patch", Kind: drover.ToolEdit, Paths: []string{in("a"), in("b"), in("sub/c")}, Input: denied[1].Input},
		})
		agenttest.Contains(t, denied[1].Input, `-old\n+new`)

		r.Gate = agenttest.AllowAll
		agenttest.Same(t, fulls(r.Restart().Ask("again")), denied)
		agenttest.Same(t, read(t, in("sub/c")), "new\n")
	})
}

func TestADeniedPatchNamesItsPathAndTheModelHearsWhy(t *testing.T) {
	bothWays(t, sequence(addFile("new.txt"), modelapi.Text("very well")), func(t *testing.T, r *agenttest.Rig) {
		r.Gate = denyAll
		events := r.Start().Ask("go")
		call := agenttest.Only[agent.ToolAsks](t, events).Call
		agenttest.Same(t, call, drover.ToolCall{ID: call.ID, Name: "apply_patch", Kind: drover.ToolEdit, Summary: filepath.Join(r.Box.Work, "new.txt")})
		agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "very well"})
		agenttest.Same(t, r.Exists("new.txt"), false)
		agenttest.Same(t, r.API.Await(2).ToolResults()[0].Failed, true)
		agenttest.Contains(t, heard(r.API.Await(2)), "Not on Fridays")
	})
}

func TestAPatchInsideACommandIsSeenAsAPatch(t *testing.T) {
	wrapped := modelapi.Shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: made\n+text\n*** End Patch\nEND")
	r := newRig(t, modelapi.Sequence(wrapped, modelapi.Text("done"))).Start()
	r.Gate = func(call drover.ToolCall) agent.Decision {
		return agent.Decision{Allow: call.Kind == drover.ToolExecute}
	}
	agenttest.Same(t, asked(r.Ask("go")), []string{"exec_command", "apply_patch"})
	agenttest.Same(t, r.Exists("made"), false)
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
				agenttest.Same(t, events.Spent().Tokens, 3*(modelapi.InputTokens+modelapi.OutputTokens)+7)
				close(counted)
				r.Finish()
				agenttest.Contains(t, fmt.Sprint(asked(events)), "exec_command by a subagent exec_command by a subagent")
				agenttest.Same(t, r.Exists("denied"), false)
				agenttest.Same(t, r.Exists("allowed"), true)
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
			agenttest.Same(t, agenttest.Only[agent.ToolAsks](t, r.Start().Ask("go")).Full, want)
			agenttest.Same(t, r.Exists("made"), false)

			r.Gate = agenttest.AllowAll
			events := r.Ask("again")
			agenttest.Same(t, agenttest.Only[agent.ToolAsks](t, events).Full, want)
			ended := agenttest.Only[agent.ToolEnded](t, events)
			agenttest.Same(t, ended.Full, want)
			agenttest.Same(t, ended.Output, "made it")
			agenttest.Same(t, r.Exists("made"), true)
		})
	}
}
