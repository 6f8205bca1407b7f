package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/launch"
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

func claudeCLI(login sandbox.Login) realCLI {
	return realCLI{"claude", sandbox.Claude, func(box sandbox.Box, _ testing.TB, baseURL string) []string { return box.ClaudeEnv(baseURL, login) }}
}

func (c realCLI) adapter() agent.Adapter { return launch.RealAdapter(config.Default().Agents[c.name]) }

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
