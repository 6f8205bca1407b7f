package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// stageVariable tells a copy of the test binary why it was started.
const stageVariable = "DROVER_SANDBOX_STAGE"

// memoryVariable names the folder on which the tests' temporary files are mounted.
const memoryVariable = "DROVER_SANDBOX_MEMORY"

const (
	stageProbe = "probe"
	stageTests = "tests"
)

// runIsolated returns an error only if no test has run.
func runIsolated(m *testing.M, inMemory bool) (int, error) {
	if stage := os.Getenv(stageVariable); stage != "" {
		return runInside(m, stage), nil
	}
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// Some systems grant the namespace and then refuse to configure it. A probe
	// tells that apart from a failing test.
	if output, err := inNamespace(stageProbe).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w %s", err, bytes.TrimSpace(output))
	}
	tests := inNamespace(stageTests)
	if inMemory {
		dir, err := os.MkdirTemp("", "t")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		tests.Env = append(tests.Env, memoryVariable+"="+dir)
	}
	tests.Stdin, tests.Stdout, tests.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := tests.Start(); err != nil {
		return 0, err
	}
	if tests.Wait() != nil {
		return max(1, tests.ProcessState.ExitCode()), nil
	}
	return 0, nil
}

func runInside(m *testing.M, stage string) int {
	if err := raiseLoopback(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot bring loopback up:", err)
		return 1
	}
	if stage == stageProbe {
		return 0
	}
	// Syncs cost nothing there. Only a crash of the whole machine could tell.
	if dir := os.Getenv(memoryVariable); dir != "" && unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=1777") == nil {
		_ = os.Setenv("TMPDIR", dir) // Only an odd name fails.
	}
	return m.Run()
}

func inNamespace(stage string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe")
	cmd.Args = os.Args
	cmd.Env = append(os.Environ(), stageVariable+"="+stage)
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	cmd.SysProcAttr = attr
	return cmd
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request); err != nil {
		return err
	}
	request.SetUint16(request.Uint16() | unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// SmallDisk mounts a disk of the given size on dir, where only this run of the
// tests sees it.
func SmallDisk(t testing.TB, dir string, size int) {
	t.Helper()
	if os.Getenv(stageVariable) != stageTests {
		testtool.CannotRun(t, "this system allows no mount namespace")
	}
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%d,mode=0700", size)); err != nil {
		testtool.CannotRun(t, "this system allows no private disk: "+err.Error())
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
}
