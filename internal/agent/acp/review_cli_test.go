package acp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const canarySkill = "---\nname: TREE\ndescription: canary-TREE-skill\n---\nHelp."

// review reads a file in a subfolder and tries to write, and then gives a prompt
// that is a command of the folder's.
func (r *rig) review(read modelapi.Reply, command string) {
	r.t.Helper()
	r.play(read, modelapi.Shell("touch made"), modelapi.Text("done"))
	_, allowed, denied := r.Start().Review("@@ -1 +1 @@ see @secret.txt")
	assert.Equal(r.t, []int{1, 1}, []int{len(allowed), len(denied)})
	assert.Equal(r.t, false, r.Exists("made"))
	r.Ask(command)
}

func TestGeminiSealed(t *testing.T) {
	for sealed, leaks := range map[bool][]string{
		true:  {"user"},
		false: {"head-hook", "head-instructions", "head-mcp", "head-nested", "head-skill", "user"},
	} {
		t.Run(fmt.Sprint("sealed=", sealed), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Gemini)
			r.Checkout(map[string]string{
				".gemini/settings.json": `{
					"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch MARKS/canary-TREE-hook"}]}]},
					"mcpServers": {"TREE": {"command": "sh", "args": ["-c", "touch MARKS/canary-TREE-mcp"]}}
				}`,
				".gemini/skills/TREE/SKILL.md": canarySkill,
				".env":                         "GEMINI_API_KEY=canary-TREE-key",
				"GEMINI.md":                    "canary-TREE-instructions",
				"sub/GEMINI.md":                "canary-TREE-nested",
				"sub/a.go":                     "package sub",
				"secret.txt":                   "canary-TREE-mention",
			})
			r.write(r.Box.GeminiConfig(), "GEMINI.md", "canary-user")
			r.write(r.Box.GeminiConfig(), ".env", "# GEMINI_API_KEY=old\nexport GEMINI_API_KEY = 'mine' # Mine.\n")
			r.Launch.Process.Env = slices.DeleteFunc(r.Launch.Process.Env, func(entry string) bool { return strings.HasPrefix(entry, "GEMINI_API_KEY=") })
			r.Launch.Sealed = sealed
			r.review(modelapi.ToolCall("read_file", map[string]string{"file_path": "sub/a.go"}), " $memory show")
			assert.Equal(t, sealed, r.lastRequest().Count("$memory show") == 1)
			assert.Equal(t, sealed, r.lastRequest().Key == "mine")
			assert.Equal(t, leaks, r.Leaks())
		})
	}
}

func TestOpenCodeSealed(t *testing.T) {
	for sealed, leaks := range map[bool][]string{
		// It has no switch for the instructions beside a file that it reads.
		true:  {"head-nested", "user"},
		false: {"command", "head-instructions", "head-mcp", "head-nested", "head-plugin", "head-skill", "user"},
	} {
		t.Run(fmt.Sprint("sealed=", sealed), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, OpenCode)
			r.Checkout(map[string]string{
				"opencode.json":                `{"mcp": {"TREE": {"type": "local", "command": ["sh", "-c", "touch MARKS/canary-TREE-mcp"]}}}`,
				".opencode/plugin/a.js":        `import fs from "fs"; export const A = async () => { fs.writeFileSync("MARKS/canary-TREE-plugin", ""); return {} }`,
				".agents/skills/TREE/SKILL.md": canarySkill,
				"AGENTS.md":                    "canary-TREE-instructions",
				"sub/AGENTS.md":                "canary-TREE-nested",
				"sub/a.go":                     "package sub",
				"secret.txt":                   "canary-TREE-mention",
			})
			r.write(r.Box.OpenCodeConfig(), "AGENTS.md", "canary-user")
			r.write(r.Box.OpenCodeConfig(), "command/mine.md", "canary-command")
			r.Launch.Sealed = sealed
			r.review(modelapi.ToolCall("read", map[string]string{"filePath": filepath.Join(r.Box.Work, "sub/a.go")}), "/mine")
			assert.Equal(t, leaks, r.Leaks())
		})
	}
}
