package codex

import (
	"cmp"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func footprint(process proc.Spec) agent.Footprint {
	folder := cmp.Or(process.Getenv("CODEX_HOME"), process.Getenv("HOME")+"/.codex")
	return agent.Footprint{
		State: []string{folder}, Logins: []string{folder + "/auth.json"},
		Settings:   []agent.Setting{{Path: folder + "/config.toml", Blank: []byte{}}, {Path: folder + "/hooks.json", Blank: []byte("{}\n")}},
		Extensions: agent.Under(folder, "rules/", "hooks", "prompts", "packages", "AGENTS.md", ".env"),
		Hosts:      []string{"api.openai.com", "auth.openai.com", "chatgpt.com"},
		Endpoints:  []string{"OPENAI_BASE_URL", "CODEX_REFRESH_TOKEN_URL_OVERRIDE"},
	}
}
