package claude

import "github.com/drover-sh/drover/internal/agent"

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{
		TestedVersion: "2.1.358", ProvesAbsence: true, LiveTokens: true, Cost: true,
		Ungated: "a file that a prompt names with @, and your own hooks",
		Login: agent.Login{
			DirVariable: "CLAUDE_CONFIG_DIR",
			KeyVariable: "ANTHROPIC_API_KEY",
			Overrides: []string{
				"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
				"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
			},
		},
	}
}
