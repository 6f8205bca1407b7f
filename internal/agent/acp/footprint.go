package acp

import (
	"cmp"
	"slices"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func geminiFootprint(process proc.Spec) agent.Footprint {
	folder := cmp.Or(process.Getenv("GEMINI_CLI_HOME"), process.Getenv("HOME")) + "/.gemini"
	return agent.Footprint{
		State: []string{folder}, Logins: agent.Under(folder, "oauth_creds.json", ".env"),
		Settings:   []agent.Setting{{Path: folder + "/settings.json", Blank: []byte("{}\n")}},
		Extensions: agent.Under(folder, "policies/", "extensions/", "commands/", "hooks", "skills", "agents", "trustedFolders.json", ".env"),
		Hosts:      []string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
		Endpoints:  []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"},
		Clouds:     map[string]string{"GOOGLE_GENAI_USE_VERTEXAI": "vertex", "GOOGLE_GENAI_USE_GCA": "vertex"},
		Keys:       []string{"GOOGLE_API_KEY"},
	}
}

func openCodeFootprint(process proc.Spec) agent.Footprint {
	xdg := func(variable, inHome string) string {
		return cmp.Or(process.Getenv(variable), process.Getenv("HOME")+"/"+inHome) + "/opencode"
	}
	data, settings := xdg("XDG_DATA_HOME", ".local/share"), xdg("XDG_CONFIG_HOME", ".config")
	f := agent.Footprint{
		State: []string{data, xdg("XDG_STATE_HOME", ".local/state"), settings}, Logins: []string{data + "/auth.json"},
		Settings:   []agent.Setting{{Path: settings + "/opencode.jsonc"}, {Path: settings + "/config.json"}, {Path: process.Getenv("OPENCODE_CONFIG")}},
		Extensions: agent.Under(settings, "plugin/", "plugins/", "tool/", "tools/", "agent", "agents", "command", "commands", "AGENTS.md"),
		Hosts: []string{
			"opencode.ai", "*.opencode.ai", "models.dev", "api.anthropic.com", "api.openai.com", "auth.openai.com", "chatgpt.com",
			"generativelanguage.googleapis.com", "openrouter.ai", "*.githubcopilot.com",
		},
		Endpoints: []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"},
		Clouds:    map[string]string{"AWS_BEARER_TOKEN_BEDROCK": "bedrock"},
		Keys:      []string{"GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"},
	}
	f.Settings = append(f.Settings, agent.Setting{Path: settings + "/opencode.json", Blank: []byte(`{"$schema": "https://opencode.ai/config.json"}` + "\n")})
	return f
}

// scriptedFootprint is that of drover's own scripted agent, and nothing for any other.
func scriptedFootprint(process proc.Spec) (f agent.Footprint) {
	if len(process.Command) < 2 || process.Command[1] != "scripted-agent" {
		return f
	}
	value := func(flag string) []string {
		if i := slices.Index(process.Command, flag); i >= 0 {
			return process.Command[i+1 : min(i+2, len(process.Command))]
		}
		return nil
	}
	return agent.Footprint{State: value("--state"), Inputs: value("--script")}
}
