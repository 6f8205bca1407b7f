package sandbox_test

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
	"github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// launcherVariable turns the test binary into a process that starts many sandboxes at once.
const launcherVariable = "TEST_LAUNCHER"

func TestMain(m *testing.M) {
	if os.Getenv(launcherVariable) != "" {
		launchMany()
	}
	m.Run()
}

// launchMany stops itself once it has a child. A stop lets each fork that is under way finish, and no more.
func launchMany() {
	// A process with a daemon's memory is slow to fork, so that its forks overlap.
	assert.Must(unix.Mmap(-1, 0, 64<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE))
	for range 16 {
		go func() {
			for {
				if _, err := sandbox.Try(drover.SandboxNamespaces, 0); err != nil {
					log.Fatal(err)
				}
			}
		}()
	}
	for {
		if unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		}
	}
}

// A child that is left between its fork and its exec has all of its parent's files, and so a daemon's locks and socket.
func TestAKillAmidManyStartsLeavesNoProcess(t *testing.T) {
	if _, err := sandbox.Try(drover.SandboxNamespaces, 0); err != nil {
		testtool.CannotRun(t, "namespaces do not work here: "+err.Error())
	}
	for range 20 {
		ours, theirs, err := os.Pipe()
		assert.NoError(t, err)
		launcher := exec.Command("/proc/self/exe")
		launcher.Env, launcher.Stderr = []string{launcherVariable + "=1", "GOMAXPROCS=32"}, theirs
		launcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
		assert.NoError(t, launcher.Start())
		assert.NoError(t, theirs.Close())
		assert.NoError(t, unix.Waitid(unix.P_PID, launcher.Process.Pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil))
		waiting := unmappedChildren(launcher.Process.Pid)
		assert.NoError(t, launcher.Process.Kill())

		// The pipe ends once nobody holds the launcher's files.
		assert.NoError(t, ours.SetReadDeadline(time.Now().Add(time.Minute)))
		said, held := io.ReadAll(ours)
		// The launcher is not yet reaped, so the group is still its own.
		_, _, _ = syscall.Kill(-launcher.Process.Pid, syscall.SIGKILL), launcher.Wait(), ours.Close()
		assert.NoError(t, held)
		assert.Equal(t, "", string(said))
		// Two such children hold each other up only now and then, so their number is the surer sign.
		if waiting > 1 {
			t.Fatalf("%d children waited for their id maps at once", waiting)
		}
	}
}

func unmappedChildren(pid int) (count int) {
	for _, child := range proctest.Children(pid) {
		if ids, err := os.ReadFile(fmt.Sprintf("/proc/%d/uid_map", child)); err == nil && len(ids) == 0 {
			count++
		}
	}
	return count
}
