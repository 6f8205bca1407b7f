package claude

import (
	"path/filepath"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{
		TestedVersion: "2.1.358", ProvesAbsence: true, HearsReasons: true, LiveTokens: true, Cost: true,
		Ungated: "a file that a prompt names with @, and your own hooks", Footprint: footprint,
		Login: agent.Login{
			DirVariable: "CLAUDE_CONFIG_DIR",
			KeyVariable: "ANTHROPIC_API_KEY",
			Overrides: []string{
				"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
				"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "apiKeyHelper",
			},
			Files: settingsFiles,
		},
	}
}

// settingsFiles outrank the environment. Those in an account's own folder are
// part of its login, unless the account is a key.
func settingsFiles(process proc.Spec, keyed bool) []string {
	project := filepath.Join(process.Dir, ".claude")
	files := []string{filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")}
	if folder, known := configFolder(process); keyed && known {
		files = append(files, filepath.Join(folder, "settings.json"))
	}
	return files
}
