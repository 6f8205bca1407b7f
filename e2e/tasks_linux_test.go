package e2e_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestACheckThatNeverPassesFailsTheMessage(t *testing.T) {
	a := newWorker(t, "")
	a.env = append(a.env, "API_TOKEN=made-up-secret")
	a.refuses(2, []string{"send", "--verify", " ", "one"}, "needs a value")
	failed := a.message(1, "run", "--verify", `printf '!rm -rf .\n\033[31m%s\n' $API_TOKEN; exit 3`, "one")
	assert.Equal(a, &drover.Check{Run: 4, Ending: "exit status 3", Output: "!rm -rf .\n[$API_TOKEN]\n"}, failed.Check)
	assert.Equal(a, 4, len(a.received()))
	assert.Contains(a, failed.Text, "\n !rm -rf .\n[$API_TOKEN]", "try 3 of 3") // The agent echoes what it was told.
	assert.Contains(a, a.exits(0, "show", string(failed.ID)).stdout.String(), "failed (exit status 3)", "[$API_TOKEN]")
}

func TestACheckEndsAtItsLimitAtAStopAndWithTheDaemon(t *testing.T) {
	a := newWorker(t, "max_parallel = 1")
	const hangs = "test -e pass || { setsid sleep 600 & touch started; sleep 600; }"
	begin := func(id string) []process {
		_ = os.Remove(a.path("started"))
		a.exits(0, "send", "--id", id, "-s", id, "--verify", hangs, "one")
		a.awaitFile("started")
		return a.agentProcesses()
	}
	running := begin("stopped")
	a.exits(0, "run", "a check holds no slot")
	a.exits(0, "stop", "stopped")
	assert.Equal(a, drover.OutcomeStopped, a.message(0, "show", "stopped").Outcome)
	assert.Equal(a, 0, len(survivors(running)))

	running = begin("killed")
	a.killDaemon()
	a.allEnd(promisedEnd, running)
	a.write("pass", "")
	assert.Equal(a, &drover.Check{Run: 1, Passed: true}, a.message(0, "wait", "killed").Check)

	a.useScripted("verify_timeout = '20ms'")
	assert.Contains(a, a.message(1, "run", "--verify", "sleep 600", "one").Check.Ending, "did not end within 20ms")
}

func TestSeveralFilesAndADeadline(t *testing.T) {
	a := newWorker(t, "max_parallel = 1")
	a.write("a.md", "First\n!hang")
	a.write("b.md", "Second")
	a.refuses(2, []string{"send", "-f", "a.md", "-f", "missing.md"}, "missing.md")
	a.refuses(2, []string{"send", "-f", "a.md", "b.md", "missing.md"}, `"missing.md" is not a file`)
	a.refuses(2, []string{"run", "-f", "a.md", "b.md"}, "`drover send`, which takes several")
	a.refuses(2, []string{"send", "-f", "a.md", "b.md", "--id", "x"}, "--id names one message")
	a.refuses(2, []string{"send", "--deadline", "2020-01-05 9:00", "x"}, "in the past")
	assert.Equal(a, 0, len(decode[drover.Status](a.exits(0, "status", "--json")).Sessions))

	send := a.exits(0, "send", "--json", "--deadline", "1h", "-f", "a.md", "b.md")
	sent := decode[[]drover.Message](send)
	assert.Equal(a, []any{2, true, "Second"}, []any{len(sent), sent[0].Session != sent[1].Session, sent[1].Title})
	assert.Contains(a, send.stderr.String(), "deadline at ")

	late := a.message(4, "run", "--deadline", "2s", "It only waits")
	assert.Equal(a, []any{drover.StopBudgetExceeded, drover.DispatchRejected}, []any{*late.StopReasonID, late.DispatchState})
	a.exits(0, "cancel", string(sent[0].ID))
	a.exits(0, "wait", string(sent[1].ID))
}

func (u *user) temporaryStores() []string {
	stores, err := filepath.Glob(filepath.Join(u.box.Tmp, "drover-*"))
	assert.NoError(u, err)
	inHome, err := filepath.Glob(filepath.Join(u.home, "ephemeral"))
	assert.NoError(u, err)
	return append(stores, inHome...)
}

func TestEphemeralLeavesNothingHoweverItEnds(t *testing.T) {
	a := newWorker(t, "")
	ask := a.message(0, "run", "--ephemeral", "--policy", "ask", "!run touch asked\n!say Done.")
	assert.Equal(a, []any{1, false}, []any{ask.Denied, a.exists("asked")})

	for name, end := range map[string]func(*command){
		"term": func(c *command) { assert.NoError(a, c.Process.Signal(syscall.SIGTERM)); c.ends(6) },
		"kill": func(c *command) {
			assert.NoError(a, c.Process.Kill())
			c.ends(-1)
			a.eventually(patience, "the store is gone", func() bool { return len(a.temporaryStores()) == 0 })
		},
	} {
		started := filepath.Join(a.box.Tmp, name)
		run := a.start("run", "--ephemeral", "--worktree", "-s", name, "!run touch half "+started+"; sleep 600")
		a.awaitFile(started)
		running := a.agentProcesses()
		end(run)
		assert.Equal(a, []any{0, []string(nil)}, []any{len(survivors(running)), a.temporaryStores()})
		assert.Equal(a, []string{"app.txt", "half"}, a.filesOf("drover/"+name))
	}
	assert.Contains(a, a.exits(124, "run", "--ephemeral", "--timeout", "200ms", "!hang").stderr.String(), "the work is stopped")
	assert.Equal(a, []any{0, []string(nil)}, []any{len(a.agentProcesses()), a.temporaryStores()})
	a.LeftNothingBut("drover/kill", "drover/term")
	assert.Equal(a, []any{false, false}, []any{a.daemon().Running, a.exists(filepath.Join(a.home, "drover.db"))})
}

func TestEphemeralShowsWhatNoLaterCommandCould(t *testing.T) {
	failed := newWorker(t, "").exits(1, "run", "--ephemeral", "--quiet", "--verify", "echo the cause; false", "one")
	assert.Contains(failed.user, failed.stderr.String(), "the check's output:\nthe cause\n", "no later command")
}

func TestAnEphemeralReviewTakesItsCheckoutsAlong(t *testing.T) {
	a := newAuthor(t, cast{Reviewer: "gate review; clean"})
	review := a.start("review", "--ephemeral")
	a.AwaitGate("review")
	assert.NoError(a, review.Process.Signal(syscall.SIGHUP))
	review.ends(-1)
	a.eventually(patience, "the store is gone", func() bool { return len(a.temporaryStores()) == 0 })
	a.LeftNothingBut()
	a.OpenGate("review")
	assert.Equal(a, drover.VerdictClean, a.review(0, "--ephemeral").Verdict)
}
