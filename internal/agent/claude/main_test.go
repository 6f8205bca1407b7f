package claude

import (
	"os"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/agenttest"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

// newRig runs the real CLI.
func newRig(t *testing.T, login sandbox.Login, script modelapi.Script) *agenttest.Rig {
	t.Helper()
	t.Parallel()
	r := agenttest.NewRig(t, Adapter{}, script)
	r.Launch.Process.Command, r.Launch.Process.Env = []string{sandbox.Claude(t)}, r.Box.ClaudeEnv(r.API.URL, login)
	r.Launch.BackgroundGrace = time.Minute
	return r
}
