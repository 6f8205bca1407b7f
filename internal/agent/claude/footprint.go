package claude

import (
	"cmp"
	"path/filepath"
	"runtime"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func footprint(process proc.Spec) agent.Footprint {
	f := agent.Footprint{
		Hosts:     []string{"api.anthropic.com", "platform.claude.com", "console.anthropic.com", "claude.ai"},
		Endpoints: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL"},
		Clouds:    map[string]string{"CLAUDE_CODE_USE_BEDROCK": "bedrock", "CLAUDE_CODE_USE_VERTEX": "vertex", "CLAUDE_CODE_USE_FOUNDRY": "foundry"},
	}
	folder, known := configFolder(process)
	if !known {
		return f
	}
	// This names MCP servers, so it stays read-only too. The CLI bears that.
	global := filepath.Join(cmp.Or(process.Getenv("CLAUDE_CONFIG_DIR"), process.Getenv("HOME")), ".claude.json")
	f.State, f.Logins = []string{folder}, []string{folder + "/.credentials.json", global}
	f.Settings = []agent.Setting{{Path: folder + "/settings.json", Blank: []byte("{}\n")}}
	f.Extensions = append(agent.Under(folder,
		"hooks/", "commands/", "agents/", "skills/", "plugins/", "local", "settings.local.json", "CLAUDE.md", "rules", "statusline.sh"), global)
	if runtime.GOOS == "darwin" {
		f.State = append(f.State, process.Getenv("HOME")+"/Library/Keychains")
	}
	return f
}
