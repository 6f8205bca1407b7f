package codex

import "github.com/drover-sh/drover/internal/agent"

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{
		TestedVersion: "0.177.3", ProvesAbsence: true, LiveTokens: true,
		Ungated: "commands that your own rules allow, MCP tools, web search, viewing images, and your own hooks",
		Login:   agent.Login{DirVariable: "CODEX_HOME"},
	}
}
