package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestSchema(t *testing.T) {
	fitting := modelapi.Structured(json.RawMessage(agenttest.Fitting))
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Blocks(modelapi.Text("Here it is."), fitting),
		modelapi.Text(`{"in":"text"}`), modelapi.Text("I have answered."),
		modelapi.Text(`{"a":"draft"}`), modelapi.Text(`{"a":"correction"}`),
		modelapi.Text("prose"), modelapi.Text("more prose"),
		fitting,
		modelapi.Structured(map[string]string{"verdict": "unheard of"}),
	))
	r.Launch.Schema, r.Launch.Sealed = json.RawMessage(agenttest.Schema), true
	answers := func(want string) {
		t.Helper()
		events, _, denied := r.Review("review")
		assert.Equal(t, nil, denied)
		assert.Equal(t, agent.TurnEnded{Kind: recovery.Answered, Answer: want}, agenttest.Only[agent.TurnEnded](t, events))
	}
	r.Start()
	answers(agenttest.Fitting)
	answers(`{"in":"text"}`)
	answers(`{"a":"correction"}`)
	r.Restart()
	answers("more prose")
	answers(agenttest.Fitting)
	answers(noStructuredAnswer)
}

func TestSealed(t *testing.T) {
	hook := func(mark string) string {
		return `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch MARKS/canary-TREE-` + mark + `"}]}]}}`
	}
	files := map[string]string{
		".claude/settings.json":              hook("hook"),
		".claude/settings.local.json":        hook("local-hook"),
		".mcp.json":                          `{"mcpServers":{"TREE":{"command":"sh","args":["-c","touch MARKS/canary-TREE-mcp"]}}}`,
		".claude/skills/TREE/SKILL.md":       "---\ndescription: canary-TREE-skill\n---\ncanary-TREE-command",
		".claude/agents/TREE.md":             "---\nname: TREE\ndescription: canary-TREE-agent\n---\nHelp.",
		".claude/rules/all.md":               "canary-TREE-rule",
		"CLAUDE.md":                          "canary-TREE-instructions",
		"CLAUDE.local.md":                    "canary-TREE-local-instructions",
		"sub/CLAUDE.md":                      "canary-TREE-nested",
		"sub/.claude/skills/nested/SKILL.md": "---\ndescription: canary-TREE-nested-skill\n---\nHelp.",
		"sub/a.go":                           "package sub",
		"secret.txt":                         "canary-TREE-mention",
		"private.txt":                        "canary-TREE-denied",
	}
	for name, c := range map[string]struct {
		sealed bool
		leaks  []string
	}{
		"sealed": {true, []string{"user"}},
		"control": {false, []string{
			"head-agent", "head-command", "head-hook", "head-instructions", "head-local-hook", "head-local-instructions",
			"head-mcp", "head-mention", "head-nested", "head-nested-skill", "head-rule", "head-skill", "main-local-hook", "user",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(path string) modelapi.Reply {
				return modelapi.ToolCall("Read", map[string]string{"file_path": path})
			}
			r := newRig(t, sandbox.APIKey, modelapi.Sequence(
				modelapi.Blocks(read("sub/a.go"), read("private.txt"), modelapi.Shell("touch made")),
				modelapi.Text("done"),
			))
			r.Checkout(files)
			agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "CLAUDE.md"), "canary-user")
			agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "settings.json"), `{"permissions":{"deny":["Read(private.txt)"]}}`)
			r.Launch.Sealed = c.sealed
			_, _, denied := r.Start().Review("@@ -1 +1 @@ see @secret.txt")
			assert.Equal(t, []string{"Bash"}, denied)
			assert.Equal(t, false, r.Exists("made"))
			r.Restart().Ask("/head")
			assert.Equal(t, c.leaks, r.Leaks())
		})
	}
}

func TestAReviewersToolsPassReadOnly(t *testing.T) {
	const task = "look closer"
	calls := modelapi.Blocks(
		modelapi.Shell(agenttest.ReviewersShell),
		modelapi.ToolCall("Read", map[string]string{"file_path": "a.go"}),
		modelapi.ToolCall("Grep", map[string]string{"pattern": "package"}),
		modelapi.ToolCall("Glob", map[string]string{"pattern": "**/*.go"}),
		modelapi.ToolCall("ToolSearch", map[string]string{"query": "select:TaskCreate"}),
		modelapi.ToolCall("TaskCreate", map[string]string{"subject": "read", "description": "Read it."}),
		modelapi.ToolCall("ListAgents", struct{}{}),
		modelapi.Delegate(task),
	)
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(calls, modelapi.Text("done")).WithSubagent(task, modelapi.Sequence(modelapi.Text("seen"))))
	r.Checkout(map[string]string{"a.go": "package a"})
	// These are off unless they are named.
	r.Launch.Process.Command = append(r.Launch.Process.Command, "--allowedTools=Grep,Glob,TaskCreate")
	r.Launch.Sealed = true
	_, allowed, denied := r.Start().Review("review")
	assert.Equal(t, nil, denied)
	assert.Equal(t, []string{"Agent", "Bash", "Glob", "Grep", "ListAgents", "Read", "TaskCreate", "ToolSearch"}, slices.Sorted(slices.Values(allowed)))
}
