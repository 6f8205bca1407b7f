package codex

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/tool"
)

func denyAll(drover.ToolCall) agent.Decision { return agent.Decision{Reason: "Not on Fridays."} }

func TestACallIsTheSameInFullAtBothEventsAndAfterAResume(t *testing.T) {
	command := modelapi.ToolCall("exec_command", map[string]string{"cmd": "echo one\necho two", "workdir": "sub"})
	patch := modelapi.Freeform("apply_patch", "*** Begin Patch\n*** Add File: a\n+text\n*** Update File: b\n*** Move to: sub/c\n@@\n-old\n+new\n*** End Patch\n")
	done := modelapi.Text("done")
	r := newRig(t, modelapi.Sequence(command, patch, done, command, patch, done))
	in := func(name string) string { return filepath.Join(r.Box.Work, name) }
	check(t, os.Mkdir(in("sub"), 0o700))
	agenttest.WriteFile(t, in("b"), "old\n")
	fulls := func(events agenttest.Trace) (asked []tool.Call) {
		ended := agenttest.All[agent.ToolEnded](events)
		for i, asks := range agenttest.All[agent.ToolAsks](events) {
			same(t, ended[i].Full, asks.Full)
			asked = append(asked, asks.Full)
		}
		return asked
	}

	r.Gate = denyAll
	denied := fulls(r.Start().Ask("go"))
	same(t, denied, []tool.Call{
		{Name: "exec_command", Kind: drover.ToolExecute, Command: "echo one\necho two", Dir: in("sub")},
		{Name: "apply_patch", Kind: drover.ToolEdit, Paths: []string{in("a"), in("b"), in("sub/c")}, Input: denied[1].Input},
	})
	contains(t, denied[1].Input, `-old\n+new`)

	r.Gate = agenttest.AllowAll
	same(t, fulls(r.Restart().Ask("again")), denied)
	same(t, read(t, in("sub/c")), "new\n")
}
