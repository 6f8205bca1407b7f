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
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestSchema(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Structured(json.RawMessage(agenttest.Fitting))))
	r.Launch.Schema, r.Launch.Sealed = json.RawMessage(agenttest.Schema), true
	want := agent.TurnEnded{Kind: recovery.Answered, Answer: agenttest.Fitting}
	for i, events := range []agenttest.Trace{r.Start().Ask("review"), r.Ask("continue"), r.Restart().Ask("again")} {
		assert.Equal(t, want, agenttest.Only[agent.TurnEnded](t, events))
		var sent struct {
			Text struct{ Format struct{ Schema any } }
		}
		var schema any
		assert.NoError(t, json.Unmarshal([]byte(r.API.Await(i+1).Body), &sent))
		assert.NoError(t, json.Unmarshal(r.Launch.Schema, &schema))
		assert.Equal(t, schema, sent.Text.Format.Schema)
	}
}

func TestSealed(t *testing.T) {
	// Codex runs a hook only if the user has trusted it, by the hash that hooks/list gives.
	const mainHookHash = "sha256:3bcc4c86fd3d561f03636ae51efd53e86bbbea1c41aca8c33faf409e212e3a96"
	skill := func(name, body string) string { return "---\nname: " + name + "\ndescription: Helps.\n---\n" + body }
	files := map[string]string{
		".codex/config.toml": `developer_instructions = "canary-TREE-config"
			mcp_servers.TREE = {command = "sh", args = ["-c", "touch MARKS/canary-TREE-mcp"]}`,
		".codex/hooks.json":         `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch $TMPDIR/canary-TREE-hook"}]}]}}`,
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
		"sealed": {true, []string{"user"}},
		"control": {false, []string{
			"head-config", "head-instructions", "head-invoked", "head-linked", "head-mcp", "head-skill", "main-hook", "user",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, modelapi.Sequence(modelapi.Shell("cat private.txt"), modelapi.Shell("touch made"), modelapi.Text("done")))
			main := r.Checkout(files)
			configure(t, r, fmt.Sprintf(`projects.%q.trust_level = "trusted"`, main))
			configure(t, r, fmt.Sprintf(`hooks.state."%s/.codex/hooks.json:session_start:0:0".trusted_hash = %q`, main, mainHookHash))
			agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "AGENTS.md"), "canary-user")
			agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "rules/mine.rules"), `prefix_rule(pattern=["cat"], decision="forbidden")`)
			assert.NoError(t, os.Symlink("../../linked", filepath.Join(r.Box.Work, ".agents/skills/c")))
			before := read(t, r.Box.CodexConfig())
			r.Launch.Sealed = c.sealed
			const prompt = "@@ -1 +1 @@ see @secret.txt and $head-named"
			_, _, denied := r.Start().Review(prompt)
			assert.Equal(t, 1, len(denied))
			assert.Equal(t, false, r.Exists("made"))
			r.Restart().Ask(prompt)
			assert.Equal(t, c.leaks, r.Leaks())
			assert.Equal(t, before, read(t, r.Box.CodexConfig()))
		})
	}
}

func TestAReviewersToolsPassReadOnly(t *testing.T) {
	toSubagent := map[string]string{"target": "sub", "message": "more"}
	r := newRig(t, family(modelapi.Sequence(
		modelapi.Shell(agenttest.ReviewersShell),
		modelapi.Freeform("exec", `await tools.update_plan({plan: []}); await tools.clock__curr_time({})`),
		modelapi.ToolCall("sleep", map[string]int{"duration_ms": 1}),
		modelapi.ToolCall("list_agent_models", struct{}{}),
		modelapi.SpawnAgent(task),
		modelapi.ToolCall("wait_agent", struct{}{}),
		modelapi.ToolCall("list_agents", struct{}{}),
		modelapi.ToolCall("send_message", toSubagent),
		modelapi.ToolCall("followup_task", toSubagent),
		modelapi.ToolCall("interrupt_agent", map[string]string{"target": "sub"}),
		modelapi.ToolCall("send_message_to_user_async", map[string]string{"message": "Reading."}),
		modelapi.ToolCall("request_user_input_async", json.RawMessage(`{"questions":[{"title":"Why?"}]}`)),
		modelapi.Text("done"),
	), modelapi.Sequence(modelapi.Text("seen"))))
	r.Checkout(map[string]string{"a.go": "package a"})
	configure(t, r, "tools.update_plan.enabled = true")
	r.Launch.Model, r.Launch.Sealed = scriptingModel, true
	_, allowed, denied := r.Start().Review("review")
	assert.Equal(t, nil, denied)
	assert.Equal(t, []string{
		"exec_command", "update_plan", "curr_time", "sleep", "list_agent_models", "spawn_agent", "wait_agent", "list_agents",
		"send_message", "followup_task", "interrupt_agent", "send_message_to_user_async", "request_user_input_async",
	}, allowed)
}
