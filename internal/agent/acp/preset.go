package acp

import "github.com/drover-sh/drover/internal/agent"

// A Preset is an agent whose particular ways drover knows.
type Preset string

// The presets.
const (
	Gemini   Preset = "gemini"
	OpenCode Preset = "opencode"
)

// Traits implements [agent.Adapter].
func (Adapter) Traits() agent.Traits {
	return agent.Traits{Ungated: "any call that it does not ask about"}
}
