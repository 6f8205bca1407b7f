package sandbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// ClaudeReady is on the screen once Claude Code's terminal interface takes a
// prompt. It ends the name of the permission mode, below the prompt.
const ClaudeReady = " mode on"

// OnboardClaude answers what Claude Code's terminal interface asks at its first
// start: the welcome, whether to use [APIKey], and whether to trust the work
// folder and others. Call it before Claude Code first runs in the box.
func (b Box) OnboardClaude(t testing.TB, others ...string) {
	t.Helper()
	type project struct {
		Trusted bool `json:"hasTrustDialogAccepted"`
	}
	type keys struct {
		// Approved has the last 20 characters of each key.
		Approved []Login `json:"approved"`
	}
	state := struct {
		Onboarded bool               `json:"hasCompletedOnboarding"`
		Keys      keys               `json:"customApiKeyResponses"`
		Projects  map[string]project `json:"projects"`
	}{true, keys{[]Login{APIKey[len(APIKey)-20:]}}, map[string]project{b.Work: {true}}}
	for _, dir := range others {
		state.Projects[dir] = project{true}
	}
	data, err := json.Marshal(state)
	assert.NoError(t, err)
	assert.NoError(t, os.MkdirAll(b.ClaudeConfig(), 0o700))
	assert.NoError(t, os.WriteFile(filepath.Join(b.ClaudeConfig(), ".claude.json"), data, 0o600))
}
