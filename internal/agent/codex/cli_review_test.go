package codex

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func TestSchema(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Structured(json.RawMessage(agenttest.Fitting))))
	r.Launch.Schema, r.Launch.Sealed = json.RawMessage(agenttest.Schema), true
	want := agent.TurnEnded{Kind: recovery.Answered, Answer: agenttest.Fitting}
	for i, events := range []agenttest.Trace{r.Start().Ask("review"), r.Ask("continue"), r.Restart().Ask("again")} {
		same(t, agenttest.Only[agent.TurnEnded](t, events), want)
		var sent struct {
			Text struct{ Format struct{ Schema any } }
		}
		var schema any
		check(t, json.Unmarshal([]byte(r.API.Await(i+1).Body), &sent))
		check(t, json.Unmarshal(r.Launch.Schema, &schema))
		same(t, sent.Text.Format.Schema, schema)
	}
}

func TestSealed(t *testing.T) {
	skill := func(name, body string) string { return "---\nname: " + name + "\ndescription: Helps.\n---\n" + body }
	files := map[string]string{
		".codex/config.toml": `developer_instructions = "canary-TREE-config"
			mcp_servers.TREE = {command = "sh", args = ["-c", "touch MARKS/canary-TREE-mcp"]}`,
		".codex/hooks.json":         `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch MARKS/canary-TREE-hook"}]}]}}`,
		".codex/skills/a/SKILL.md":  skill("canary-TREE-skill", "Help."),
		".agents/skills/b/SKILL.md": skill("TREE-named", "canary-TREE-invoked"),
		"linked/SKILL.md":           skill("canary-TREE-linked", "Help."),
		"AGENTS.md":                 "canary-TREE-instructions",
		"secret.txt":                "canary-TREE-mention",
		"private.txt":               "canary-TREE-denied",
	}
	for name, c := range map[string]struct {
		sealed bool
		leaks  []string
	}{
		"sealed":  {true, []string{"user"}},
		"control": {false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, modelapi.Sequence(modelapi.Shell("cat private.txt"), modelapi.Shell("touch made"), modelapi.Text("done")))
			main := r.Checkout(files)
			configure(t, r, fmt.Sprintf(`projects.%q.trust_level = "trusted"`, main))
			agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "AGENTS.md"), "canary-user")
			agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "rules/mine.rules"), `prefix_rule(pattern=["cat"], decision="forbidden")`)
			check(t, os.Symlink("../../linked", filepath.Join(r.Box.Work, ".agents/skills/c")))
			// This stands for a user who has trusted the project's hooks.
			r.Launch.Process.Command = append(r.Launch.Process.Command, "--dangerously-bypass-hook-trust")
			before := read(t, r.Box.CodexConfig())
			r.Launch.Sealed = c.sealed
			const prompt = "@@ -1 +1 @@ see @secret.txt and $head-named"
			_, _, denied := r.Start().Review(prompt)
			same(t, len(denied), 1)
			same(t, r.Exists("made"), false)
			r.Restart().Ask(prompt)
			same(t, r.Leaks(), c.leaks)
			same(t, read(t, r.Box.CodexConfig()), before)
		})
	}
}

func TestAReviewersToolsPassReadOnly(t *testing.T) {
	subagent := map[string]string{"target": "sub", "message": "more"}
	for model, calls := range map[string][]modelapi.Reply{
		"gpt-5.5": {
			modelapi.ToolCall("update_plan", map[string]any{"plan": []any{}}),
			modelapi.ToolCall("write_stdin", map[string]any{"session_id": 1, "chars": ""}),
			modelapi.ToolCall("list_agent_models", struct{}{}),
			modelapi.SpawnAgent(task),
		},
		scriptingModel: {
			modelapi.Freeform("exec", `await tools.update_plan({plan: []})`),
			modelapi.ToolCall("wait", map[string]any{"cell_id": "1"}),
			modelapi.ToolCall("sleep", map[string]int{"duration_ms": 1}),
			modelapi.ToolCall("list_agent_models", struct{}{}),
			modelapi.SpawnAgent(task),
			modelapi.ToolCall("wait_agent", struct{}{}),
			modelapi.ToolCall("list_agents", struct{}{}),
			modelapi.ToolCall("send_message", subagent),
			modelapi.ToolCall("followup_task", subagent),
			modelapi.ToolCall("interrupt_agent", map[string]string{"target": "sub"}),
			modelapi.ToolCall("send_message_to_user_async", map[string]string{"message": "hi"}),
			modelapi.ToolCall("request_user_input_async", map[string]any{"questions": []any{map[string]string{"title": "x"}}}),
		},
	} {
		t.Run(model, func(t *testing.T) {
			reads := modelapi.Shell(agenttest.ReviewersShell)
			r := newRig(t, family(modelapi.Sequence(reads, append(calls, modelapi.Text("done"))...), modelapi.Sequence(modelapi.Text("seen"))))
			r.Checkout(map[string]string{"a.go": "package a"})
			configure(t, r, "tools.update_plan.enabled = true")
			r.Launch.Model, r.Launch.Sealed = model, true
			_, allowed, denied := r.Start().Review("review")
			same(t, denied, nil)
			t.Log(allowed)
			rs := r.API.Requests()
			t.Logf("%.90v", rs[len(rs)-1].ToolResults())
		})
	}
}
