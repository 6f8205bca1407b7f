package codex

import (
	"os"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/codex/hook"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) {
	hook.Main()
	os.Exit(sandbox.Main(m))
}

// newRig runs the real CLI.
func newRig(t *testing.T, script modelapi.Script) *agenttest.Rig {
	t.Helper()
	t.Parallel()
	r := agenttest.NewRig(t, Adapter{}, script)
	r.Launch.Process.Command, r.Launch.Process.Env = []string{sandbox.Codex(t)}, r.Box.CodexEnv(t, r.API.URL)
	r.Launch.BackgroundGrace = time.Minute
	return r
}

// configure puts a top-level setting into the user's config.toml.
func configure(t *testing.T, r *agenttest.Rig, setting string) {
	t.Helper()
	agenttest.WriteFile(t, r.Box.CodexConfig(), setting+"\n"+read(t, r.Box.CodexConfig()))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	assert.NoError(t, err)
	return string(content)
}
