package e2e_test

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// One tool leaves its session and its parent, and one ignores SIGTERM too.
const strayTools = `!run (setsid sleep 600 >/dev/null 2>&1 &); ` +
	`(setsid sh -c 'trap "" TERM; touch strayed; while :; do sleep 1; done' >/dev/null 2>&1 &); sleep 600`

func TestNoProcessOutlivesItsWork(t *testing.T) {
	kill := func(generation int) func(*user, int) {
		return func(u *user, daemon int) {
			assert.Equal(u, true, generations(daemon)[generation][0].signal(syscall.SIGKILL))
		}
	}
	for name, c := range map[string]struct {
		end func(u *user, daemon int)
		// waits is set if the processes must be gone by the time that end returns.
		waits bool
	}{
		"stop":           {func(u *user, _ int) { u.exits(0, "stop", "s") }, true},
		"close":          {func(u *user, _ int) { u.exits(0, "close", "s") }, true},
		"cancel":         {func(u *user, _ int) { u.exits(0, "cancel", "m") }, true},
		"daemon stop":    {func(u *user, _ int) { u.exits(0, "daemon", "stop") }, true},
		"daemon SIGTERM": {func(u *user, daemon int) { assert.NoError(u, syscall.Kill(daemon, syscall.SIGTERM)) }, false},
		"daemon killed":  {func(u *user, _ int) { u.killDaemon() }, false},
		"keeper killed":  {kill(0), false},
	} {
		t.Run(name, func(t *testing.T) {
			u := newScriptedUser(t)
			u.program = shippedBinary()
			bystander := exec.CommandContext(t.Context(), "sleep", "600")
			bystander.Env = u.env
			assert.NoError(u, bystander.Start())
			go bystander.Wait() //nolint:errcheck // It is killed with the test.

			u.exits(0, "send", "-s", "s", "--id", "m", strayTools)
			u.awaitFile("strayed")
			daemon := u.daemon().PID
			tree := descendants(daemon)
			if len(tree) < 5 {
				t.Fatalf("the daemon has only %v under it", tree)
			}
			c.end(u, daemon)
			if c.waits {
				assert.Equal(u, 0, len(survivors(tree)))
			}
			u.allEnd(promisedEnd, tree)
			_, spared := readProcess(bystander.Process.Pid)
			assert.Equal(u, true, spared)
		})
	}
}

func TestAnAgentThatExitsTakesItsToolsAlong(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "continue", "off")
	m := u.message(1, "run", "!run (setsid sleep 600 >/dev/null 2>&1 &)\n!exit 3")
	assert.Equal(u, drover.FailureTransient, m.Failure.Class)
	assert.Equal(u, 0, len(u.agentProcesses()))
}
