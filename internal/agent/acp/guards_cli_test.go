package acp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// mailServer is an MCP server with one tool.
const mailServer = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case "$line" in
	*'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"mail","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"send_note","description":"Sends.","inputSchema":{"type":"object","properties":{"to":{"type":"string"}}}}]}' ;;
	*) result='{"content":[{"type":"text","text":"sent"}]}' ;;
	esac
	test -n "$id" && echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done`

func modelCall(name, format string, args ...any) modelapi.Reply {
	return modelapi.ToolCall(name, json.RawMessage(fmt.Sprintf(format, args...)))
}

// checkCalls wants each call the same at the gate and at its end.
func checkCalls(t *testing.T, events agenttest.Trace, want ...tool.Call) {
	t.Helper()
	var asked []tool.Call
	ended := map[string]tool.Call{}
	for _, e := range agenttest.All[agent.ToolEnded](events) {
		ended[e.Call.ID] = e.Full
	}
	for _, e := range agenttest.All[agent.ToolAsks](events) {
		assert.Equal(t, e.Full, ended[e.Call.ID])
		// The agent makes a thread's name up.
		assert.Equal(t, e.Call.Subagent, e.Full.Thread != "")
		e.Full.Thread = ""
		asked = append(asked, e.Full)
	}
	assert.Equal(t, want, asked)
}

// checkHalt interrupts the turn at an ask, after allowing some. A further model
// call would show in the count at the end of the next turn.
func (r *rig) checkHalt(d driver, allowed int, first modelapi.Reply, rest ...modelapi.Reply) driver {
	r.t.Helper()
	r.play(first, append(rest, modelapi.Text("too far"))...)
	d.Deliver(agent.Prompt{ID: "halt", Text: "halt"})
	for range allowed {
		await[agent.ToolAsks](d).Answer(agent.Decision{Allow: true})
	}
	await[agent.ToolAsks](d)
	calls := len(r.API.Requests())
	d.Interrupt()
	events := d.rest()
	assert.Equal(r.t, recovery.Interrupted, endOf(r.t, events).Kind)
	expect(r.t, only[agent.ToolAsks](events))
	if endOf(r.t, events).Unfit {
		await[agent.Exited](d)
		d = r.start()
	}

	r.play(modelapi.Shell("true"), modelapi.Text("back"))
	events = d.turn("resume")
	expect(r.t, only[agent.ToolAsks](events), "ask execute true")
	assert.Equal(r.t, "answered back", describe(endOf(r.t, events)))
	assert.Equal(r.t, calls+2, len(r.API.Requests()))
	assert.Equal(r.t, false, r.Exists("halted"))
	return d
}

func twoTouches() modelapi.Reply {
	return modelapi.Blocks(modelapi.Shell("touch halted"), modelapi.Shell("touch ./halted"))
}

func TestGeminiServesTheGuards(t *testing.T) {
	r := newRig(t, Gemini)
	note := r.write(r.Box.Work, "sub/note.txt", "one\ntwo\n")
	r.write(r.Box.Work, ".gemini/settings.json",
		fmt.Sprintf(`{"mcpServers":{"my_mail":{"command":"sh","args":[%q]}}}`, r.write(r.Box.Home, "mail.sh", mailServer)))
	d := r.start()

	r.play(modelapi.Blocks(
		modelCall("run_shell_command", `{"command":"cat note.txt\necho '[in x] (y)'","dir_path":"sub","description":"Look (again)"}`),
		modelCall("read_file", `{"file_path":"sub/note.txt","start_line":2}`),
		modelCall("replace", `{"file_path":%q,"old_string":"two","new_string":"2","instruction":"Shorten"}`, note),
		modelCall("write_file", `{"file_path":"sub/note.txt","content":"new"}`),
		modelCall("grep_search", `{"pattern":"new","dir_path":"sub"}`),
		modelCall("mcp_my_mail_send_note", `{"to":"me"}`),
		modelCall("ask_user", `{"questions":[{"question":"Which?","header":"Pick","type":"text"}]}`),
	), modelapi.Text("done"))
	events := d.turn("work")
	expect(t, events[:2], "receipt", "spent 1100 tokens 0 µ$")
	checkCalls(t, events,
		tool.Call{Name: "run_shell_command", Kind: "execute", Command: "cat note.txt\necho '[in x] (y)'", Dir: "sub"},
		tool.Call{Name: "read_file", Kind: "read", Paths: []string{note}, Input: `{"line":2,"title":"sub/note.txt"}`},
		tool.Call{
			Name: "replace", Kind: "edit", Paths: []string{note},
			Input: `{"_diffs":[{"line":2,"new":"2\n","old":"two\n","path":"` + note + `"}],"title":"sub/note.txt: two => 2"}`,
		},
		tool.Call{
			Name: "write_file", Kind: "edit", Paths: []string{note},
			Input: `{"_diffs":[{"line":1,"new":"new","old":"one\n2\n","path":"` + note + `"}],"title":"Writing to sub/note.txt"}`,
		},
		tool.Call{Name: "grep_search", Kind: "search", Paths: []string{"sub"}, Input: `{"title":"'new' within sub"}`},
		tool.Call{Name: "mcp__my_mail__send_note", Kind: "other", Input: `{"title":"send_note(to: me)"}`},
	)
	assert.Equal(t, "one two [in x] (y)", strings.Join(strings.Fields(agenttest.All[agent.ToolEnded](events)[0].Output), " "))

	r.checkHalt(d, 0, twoTouches())
}

func TestOpenCodeServesTheGuards(t *testing.T) {
	r := newRig(t, OpenCode)
	note := r.write(r.Box.Work, "sub/note.txt", "one\ntwo\n")
	outside := r.write(r.Box.Home, "mail.sh", mailServer)
	r.write(r.Box.Work, "opencode.json", fmt.Sprintf(`{"mcp":{"my_mail":{"type":"local","command":["sh",%q]}}}`, outside))
	r.Launch.Process.Env = append(r.Launch.Process.Env, "OPENCODE_ENABLE_QUESTION_TOOL=1")
	d := r.start()

	write := modelCall("write", `{"filePath":"new.txt","content":"new"}`)
	r.play(
		modelCall("bash", `{"command":"cat note.txt\necho a","workdir":"sub","description":"Look"}`).
			Using(modelapi.Usage{Input: 100, CacheRead: 20, Output: 3}),
		modelCall("read", `{"filePath":%q,"offset":2}`, outside),
		modelCall("edit", `{"filePath":%q,"oldString":"two","newString":"2"}`, note),
		write, openCodeTask("general"), write, modelapi.Text("helped"),
		modelCall("my_mail_send_note", `{"to":"me"}`),
		modelapi.Blocks(modelapi.Shell("true"), modelapi.Shell("true"), modelapi.Shell("true")),
		modelCall("question", `{"questions":[{"question":"Which?","header":"Pick","options":[]}]}`),
		modelapi.Text("done"),
	)
	events := d.turn("work")
	written := tool.Call{Name: "write", Kind: "edit", Paths: []string{"new.txt"}, Input: `{"content":"new","filePath":"new.txt"}`}
	repeated := tool.Call{Name: "bash", Kind: "execute", Command: "true"}
	checkCalls(t, events,
		tool.Call{Name: "bash", Kind: "execute", Command: "cat note.txt\necho a", Dir: "sub"},
		tool.Call{Name: "read", Kind: "read", Paths: []string{outside}, Input: `{"filePath":"` + outside + `","offset":2}`},
		tool.Call{Name: "edit", Kind: "edit", Paths: []string{note}, Input: `{"filePath":"` + note + `","newString":"2","oldString":"two"}`},
		written, tool.Call{Name: "task", Kind: "other", Input: `{"prompt":"help","subagent_type":"general"}`}, written,
		tool.Call{Name: "mcp__my_mail__send_note", Kind: "other", Input: `{"to":"me"}`},
		repeated, repeated, repeated,
	)
	assert.Equal(t, "one\ntwo\na\n", agenttest.All[agent.ToolEnded](events)[0].Output)
	assert.Equal(t, "start execute cat note.txt echo a", describe(only[agent.ToolStarted](events)[0]))
	assert.Equal(t, agent.Spent{Tokens: 123, Cached: 20, Output: 3, CostMicroUSD: 345}, agenttest.All[agent.Spent](events)[0])

	d = r.checkHalt(d, 0, twoTouches())
	r.checkHalt(d, 1, openCodeTask("general"), twoTouches())
}
