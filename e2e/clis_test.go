package e2e_test

import (
	"slices"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
)

// A realCLI is one of the pinned agents, under its built-in name.
type realCLI struct {
	name string
	path func(testing.TB) string
	env  func(box sandbox.Box, t testing.TB, baseURL string) []string
}

func realCLIs() []realCLI {
	return []realCLI{
		claudeCLI(sandbox.Subscription),
		{"codex", sandbox.Codex, sandbox.Box.CodexEnv},
		{"gemini", sandbox.Gemini, sandbox.Box.GeminiEnv},
		{"opencode", sandbox.OpenCode, sandbox.Box.OpenCodeEnv},
	}
}

// clisInTurn has only one of the two that speak ACP, which are slow to start.
func clisInTurn(test string) []realCLI {
	all := realCLIs()
	return slices.Concat(all[:2], sandbox.InTurn(test, all[2:]...))
}

func claudeCLI(login sandbox.Login) realCLI {
	return realCLI{"claude", sandbox.Claude, func(box sandbox.Box, _ testing.TB, baseURL string) []string { return box.ClaudeEnv(baseURL, login) }}
}

func (c realCLI) adapter() agent.Adapter { return launch.RealAdapter(config.Default().Agents[c.name]) }

// writes is a call of the agent's own tool for making a file of one line.
func (c realCLI) writes(path, line string) modelapi.Reply {
	if c.name == "codex" {
		return modelapi.Freeform("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+line+"*** End Patch\n")
	}
	tool := map[string][2]string{"claude": {"Write", "file_path"}, "gemini": {"write_file", "file_path"}, "opencode": {"write", "filePath"}}[c.name]
	return modelapi.ToolCall(tool[0], map[string]string{tool[1]: path, "content": line})
}

// newUser has this agent alone on PATH, and no agent in the config.
func (c realCLI) newUser(t *testing.T, script modelapi.Script) (*user, *modelapi.Server) {
	path := c.path(t)
	u := newUser(t)
	model := modelapi.Start(t, script)
	u.box.Link(t, c.name, path)
	u.env = c.env(u.box, t, model.URL)
	u.configure(quickContinues)
	return u, model
}
