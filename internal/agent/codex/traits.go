package codex

import "github.com/drover-sh/drover/internal/agent"

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{
		TestedVersion: "0.177.3", ProvesAbsence: true, LiveTokens: true,
		Ungated: "MCP tools, web search, viewing images, your own hooks and allow rules, and every call inside a sandbox that you set",
		// The app-server reads neither OPENAI_API_KEY nor CODEX_API_KEY.
		Login: agent.Login{DirVariable: "CODEX_HOME", Overrides: []string{"CODEX_ACCESS_TOKEN"}},
	}
}
