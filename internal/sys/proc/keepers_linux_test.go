package proc

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// These tests do not run in parallel, since they count on having the spare keepers to themselves.

// finished runs a script to its end, and returns its process and what it printed.
func finished(t *testing.T, spec Spec) (*Process, string) {
	t.Helper()
	p := start(t, spec)
	out := readAll(t, p.Stdout)
	assert.Equal(t, Exit{}, p.Wait())
	return p, strings.TrimSpace(out)
}

// spareKeeper leaves exactly one keeper waiting, for as long as the test needs, and returns its last command.
func spareKeeper(t *testing.T, spec Spec) (p *Process, out string) {
	t.Helper()
	EndSpareKeepers()
	p, out = finished(t, spec)
	if spares.take() == nil { // Its timer now finds nothing to end.
		t.Fatal("the keeper did not stay")
	}
	spares.mu.Lock()
	defer spares.mu.Unlock()
	spares.waiting = append(spares.waiting, &spare{p.keeper})
	return p, out
}

func TestAKeepersNextCommandHasNothingOfTheLast(t *testing.T) {
	const files = "ls /proc/$$/fd; :"
	dir := t.TempDir()
	_, fresh := spareKeeper(t, shell(dir, files))

	held := shell(dir, "setsid sleep 60 >/dev/null 2>&1 & echo $!")
	held.Hold = assert.Must(os.Create(filepath.Join(dir, "lock")))
	assert.NoError(t, unix.Flock(int(held.Hold.Fd()), unix.LOCK_EX))
	first, stray := spareKeeper(t, held)
	assert.Equal(t, false, pidInUse(assert.Must(strconv.Atoi(stray))))
	assert.NoError(t, held.Hold.Close())
	again := assert.Must(os.Open(held.Hold.Name()))
	defer again.Close()
	assert.NoError(t, unix.Flock(int(again.Fd()), unix.LOCK_EX|unix.LOCK_NB))

	second := start(t, shell(dir, "read -r _; "+files))
	assert.Equal(t, first.keeper.Process.Pid, second.keeper.Process.Pid)
	first.Close()
	_, err := io.WriteString(second.Stdin, "\n")
	assert.NoError(t, err)
	assert.Equal(t, fresh, strings.TrimSpace(readAll(t, second.Stdout)))
	assert.Equal(t, Exit{}, second.Wait())
}

func TestAKeeperEndsItsSecondCommandToo(t *testing.T) {
	first, _ := spareKeeper(t, shell(t.TempDir(), ":"))
	second := start(t, shell(t.TempDir(), "exec sleep 60"))
	assert.Equal(t, first.keeper.Process.Pid, second.keeper.Process.Pid)
	second.End()
	assert.Equal(t, Exit{Code: -1, Signal: syscall.SIGTERM}, second.Wait())
	assert.Equal(t, false, pidInUse(first.keeper.Process.Pid))
}

func TestASpareKeeperThatDiedIsReplaced(t *testing.T) {
	first, _ := spareKeeper(t, shell(t.TempDir(), ":"))
	assert.NoError(t, first.keeper.Process.Kill())
	assert.NoError(t, unix.Waitid(unix.P_PID, first.keeper.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil))
	_, out := finished(t, shell(t.TempDir(), "echo ran"))
	assert.Equal(t, "ran", out)
	assert.Equal(t, false, pidInUse(first.keeper.Process.Pid))
}

func TestATrackedCommandHasAKeeperOfItsOwn(t *testing.T) {
	waiting, _ := spareKeeper(t, shell(t.TempDir(), ":"))
	spec := shell(t.TempDir(), ":")
	spec.Tracker = assert.Must(OpenTracker(t.Context(), filepath.Join(t.TempDir(), "tracker")))
	tracked, _ := finished(t, spec)
	assert.Equal(t, false, pidInUse(tracked.keeper.Process.Pid))
	assert.Equal(t, true, pidInUse(waiting.keeper.Process.Pid))
	assert.NoError(t, spec.Tracker.Close())
	assert.Equal(t, false, pidInUse(waiting.keeper.Process.Pid))
}

func TestASpareKeeperEndsByItself(t *testing.T) {
	p, _ := spareKeeper(t, shell(t.TempDir(), ":"))
	synctest.Test(t, func(t *testing.T) {
		spares.add(spares.take())
		time.Sleep(spareFor)
		synctest.Wait()
		assert.Equal(t, false, pidInUse(p.keeper.Process.Pid))
	})
}
