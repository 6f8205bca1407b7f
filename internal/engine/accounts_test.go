package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func withEnv(env ...string) func(*drover.Request) {
	return func(request *drover.Request) { request.Caller.Env = env }
}

func TestANamedAccountDecidesWhoPays(t *testing.T) {
	withRig(t, "", func(r *rig) {
		keyFile := filepath.Join(r.dir, "key")
		r.settle(os.WriteFile(keyFile, []byte("\ufefffrom-the-file\r\n"), 0o600))
		r.configure(fmt.Sprintf("accounts.a.config_dir = %q\naccounts.b.key_file = %q", r.dir, keyFile))

		r.send("folder", "f", withEnv("LOGIN_DIR=/mine"))
		assert.Equal(r, r.dir, r.agent("folder").launch.Process.Getenv("LOGIN_DIR"))
		r.send("key", "k", onAgent("b"), withEnv("KEY=mine"))
		assert.Equal(r, "from-the-file", r.agent("key").launch.Process.Getenv("KEY"))

		assert.Equal(r, drover.RejectedManagedAccountEnvOverride, r.send("x", "x", withEnv("KEY=mine")).Rejection.Kind)
		assert.Equal(r, drover.RejectedManagedAccountEnvOverride, r.send("y", "y", onAgent("b"), withEnv("TOKEN=mine")).Rejection.Kind)
		r.configure("accounts.a.key_env = 'WORK_KEY'\naccounts.b.config_dir = '/no/such/folder'")
		assert.Equal(r, drover.RejectedNotSignedIn, r.send("z", "z").Rejection.Kind)
		assert.Equal(r, drover.RejectedNotSignedIn, r.send("w", "w", onAgent("b")).Rejection.Kind)
		r.delivered("f", "k")
	})
}

func TestAConversationStaysWithItsAccount(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.answer("s")
		r.configure(fmt.Sprintf("accounts.a.config_dir = %q", r.dir))
		r.agents.refusal.Store(&agent.StartError{Kind: drover.RejectedRestartFailed})
		r.send("s", "two")
		assert.Equal(r, drover.RejectedHistoryInOtherAccount, r.message("two").Rejection.Kind)

		// Some agents do not fail a resume, but start afresh.
		r.agents.refusal.Store(nil)
		r.agents.forgets.Store(true)
		r.send("s", "three")
		assert.Equal(r, drover.RejectedHistoryInOtherAccount, r.message("three").Rejection.Kind)
		r.delivered("one")
	})
}

func TestAnAgentSeesOnlyItsOwnAccountsLatestKey(t *testing.T) {
	withRig(t, "", func(r *rig) {
		keyFile := filepath.Join(r.dir, "key")
		r.configure(fmt.Sprintf("accounts.a.key_file = %q\naccounts.b.key_env = 'OF_B'", keyFile))
		for _, key := range []string{"old", "replaced"} {
			r.settle(os.WriteFile(keyFile, []byte(key), 0o600))
			r.send("s", key, withEnv("OF_B=secret"))
			r.answer("s")
			process := r.agent("s").launch.Process
			assert.Equal(r, []string{key, ""}, []string{process.Getenv("KEY"), process.Getenv("OF_B")})
		}
	})
}
