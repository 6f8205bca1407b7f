package codex

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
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

// nestingFlags let Codex's own sandbox work inside drover's. Its usual one makes
// mounts, which Landlock forbids.
func nestingFlags(process proc.Spec) []string {
	if process.Sandbox != nil && process.Sandbox.Mechanism.Kind == drover.SandboxLandlock {
		return []string{"-c", "features.use_legacy_landlock=true"}
	}
	return nil
}

// probeOwnSandbox fails if Codex's own sandbox cannot run inside drover's. No
// command would then run, and the turn would still look like a success.
func (c client) probeOwnSandbox(process proc.Spec) error {
	if err := c.execute([]string{"/bin/sh", "-c", ":"}, ""); err != nil {
		return startError(drover.RejectedStartFailed, fmt.Sprintf(
			`Codex's own sandbox does not run inside drover's %s, so set sandbox_mode = %q for Codex, or use --sandbox none: %v`,
			process.Sandbox.Mechanism.Kind, fullAccess, err))
	}
	return nil
}
