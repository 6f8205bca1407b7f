package codex

import "github.com/drover-sh/drover/internal/agent"

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{
		TestedVersion: "0.177.3", ProvesAbsence: true, HearsReasons: true, LiveTokens: true, SplitsTokens: true, Footprint: footprint,
		Ungated: "web search and your own hooks; where Codex cannot run hooks, also what it does not ask about, such as every call inside a sandbox",
		// The app-server reads neither OPENAI_API_KEY nor CODEX_API_KEY.
		Login: agent.Login{DirVariable: "CODEX_HOME", Overrides: []string{"CODEX_ACCESS_TOKEN"}},
	}
}
