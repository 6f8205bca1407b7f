package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestNoiseFromAnAgentDoesNotEndItsTurn(t *testing.T) {
	u := newScriptedUser(t)
	m := u.message(0, "run", "!garbage\n!flood 50000000\n!say done")
	assert.Equal(u, []any{"done", 0}, []any{m.Text, m.Continues})
	if size := len(u.daemonLog()); size > 1<<20 {
		t.Errorf("the flood put %d bytes in the log", size)
	}
}

func TestAnAgentThatHangsBeforeItsResultIsReplaced(t *testing.T) {
	u := newUser(t)
	u.useScripted("continue = { first_delay = '20ms', stall = '3s' }")
	run := u.exits(0, "run", "task\n!tool read a\n!freeze\n!say done")
	assert.Contains(u, run.stderr.String(), "stalled", "1 continue")
	assert.Equal(u, []string{"task", "continue"}, u.received())
}

func TestAnAgentThatHangsAfterItsResultChangesNoOutcome(t *testing.T) {
	u := newUser(t)
	u.useScripted("continue.stall = '3s'")
	u.exits(0, "run", "-s", "s", "--id", "first", "first")
	tree := generations(u.daemon().PID)
	assert.Equal(u, true, tree[1][0].signal(syscall.SIGSTOP))
	u.eventually(patience, "all its threads have stopped", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", tree[1][0].pid))
		return !slices.ContainsFunc(threads, func(status string) bool { return !strings.Contains(u.read(status), "T (stopped)") })
	})

	// It never reads the second, but a generic agent's history cannot prove that.
	second := u.message(5, "run", "-s", "s", "second")
	assert.Equal(u, drover.DispatchUnknown, second.DispatchState)
	assert.Equal(u, 0, len(survivors(tree[1])))
	u.exits(0, "wait", "first")
	u.exits(0, "run", "-s", "s", "third")
}

func memoryKiB(u *user, pid int, field string) uint64 {
	match := regexp.MustCompile(field + `:\s+(\d+) kB`).FindStringSubmatch(u.read(fmt.Sprintf("/proc/%d/status", pid)))
	size, err := strconv.ParseUint(match[1], 10, 64)
	assert.NoError(u, err)
	return size
}

func TestA100MBLineFitsUnderAMemoryCap(t *testing.T) {
	u := newScriptedUser(t)
	u.program = plainBinary()
	u.exits(0, "run", "-s", "s", "warm up, so that the agent does not inherit the cap")
	daemon := u.daemon().PID
	limit := memoryKiB(u, daemon, "VmData")<<10 + 90<<20
	assert.NoError(u, unix.Prlimit(daemon, unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit}, nil))

	m := u.message(0, "run", "-s", "s", "!big 100000000\n!say done")
	assert.Equal(u, []any{"done", 0, daemon}, []any{m.Text, m.Continues, u.daemon().PID})
	assert.Contains(u, u.exits(0, "log", "s", "--json").stdout.String(), "[cut: 100000000 bytes, sha256 ")
	peak := memoryKiB(u, daemon, "VmHWM")
	t.Logf("the daemon's peak was %d MiB", peak>>10)
	if peak > 80<<10 {
		t.Error("that is too much")
	}
}

func TestAClientThatReadsSlowlyOrVanishesHoldsNothingUp(t *testing.T) {
	u := newScriptedUser(t)
	u.program = plainBinary()
	u.useScripted("loop_breaker = false")
	// This is more than a pipe and a socket hold together.
	const lines = 1000
	u.write("task", "!await go\n"+strings.Repeat("!tool read "+strings.Repeat("x", 150)+"\n", lines)+"!say done")
	u.exits(0, "send", "-s", "s", "--id", "m", "-f", "task")

	reader, writer, err := os.Pipe()
	assert.NoError(u, err)
	defer reader.Close()
	slow := u.command("log", "s", "-f", "--json")
	slow.Stdout = writer
	slow.begin()
	assert.NoError(u, writer.Close())
	vanishing := u.start("log", "s", "-f")
	vanishing.await(vanishing.stdout, "await go")
	assert.NoError(u, vanishing.Process.Kill())
	vanishing.ends(-1)

	u.write("go", "")
	u.exits(0, "wait", "m")
	whole := u.exits(0, "log", "s", "--json").stdout.String()
	assert.Equal(u, lines, strings.Count(whole, `"tool_result"`))
	late := make([]byte, len(whole))
	_, err = io.ReadFull(reader, late)
	assert.NoError(u, err)
	assert.Equal(u, true, whole == string(late))
	slow.cancel()
	slow.ends(-1)
}
