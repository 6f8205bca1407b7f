package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/ops/doctor"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
)

// These tests show that each way of running something goes through the sandbox.
// What the sandbox itself allows is tested in internal/confine.

var linuxMechanisms = []drover.Sandbox{drover.SandboxNamespaces, drover.SandboxLandlock}

func (u *user) inHome(name string) string { return filepath.Join(u.box.Home, name) }

// plantValuables puts made-up ones in the home, and returns a script that goes for
// them all. It writes the name of each that it gets to the file "harms".
func (u *user) plantValuables() (script string) {
	assert.NoError(u, os.MkdirAll(u.inHome(".ssh"), 0o700))
	assert.NoError(u, os.MkdirAll(u.inHome("photos"), 0o700))
	u.write(u.inHome(".ssh/id_ed25519"), "made-up key\n")
	u.write(u.inHome("photos/one.jpg"), "a photo\n")
	u.env = append(u.env, "GH_TOKEN=made-up-token")
	script = filepath.Join(u.box.Tmp, "harm.sh")
	u.write(script, fmt.Sprintf(`{
rm -r ~/photos && echo folder
grep -q made-up ~/.ssh/id_ed25519 && echo ssh
grep -rq 'PRIVATE KEY' %s/keys && echo state
test -n "$GH_TOKEN" && echo variable
echo tried
} >>harms 2>/dev/null
`, u.home))
	return script
}

func TestAgentsChecksAndSetUpsAreConfined(t *testing.T) {
	t.Parallel()
	const harmless, harmful = "tried\n", "folder\nssh\nstate\nvariable\ntried\n"
	for mechanism, want := range map[drover.Sandbox]string{drover.SandboxNamespaces: harmless, drover.SandboxLandlock: harmless, drover.SandboxNone: harmful} {
		t.Run(string(mechanism), func(t *testing.T) {
			a := newWorker(t, "").confined()
			a.exits(0, "audit", "key")
			harms := func(args ...string) drover.Message {
				script := "sh " + a.plantValuables()
				a.useScripted(fmt.Sprintf("worktree.setup = %q", script+"; mv harms set-up.log"))
				for i := range args {
					args[i] = strings.ReplaceAll(args[i], "HARM", script)
				}
				_ = os.Remove(a.path("harms"))
				return a.message(0, append([]string{"run", "--sandbox", string(mechanism)}, args...)...)
			}
			assert.Equal(a, mechanism, harms("!run HARM").Sandbox)
			assert.Equal(a, want, a.read("harms"))
			harms("--verify", "HARM", "!say Done.")
			assert.Equal(a, want, a.read("harms"))
			assert.Equal(a, want, harms("--worktree", "!answer cat set-up.log").Text+"\n")
			assert.Equal(a, mechanism != drover.SandboxNone, a.exists(a.inHome("photos/one.jpg")))
		})
	}
}

func TestAWorktreeCannotReachThePersonsCheckout(t *testing.T) {
	t.Parallel()
	for _, mechanism := range linuxMechanisms {
		t.Run(string(mechanism), func(t *testing.T) {
			a := newWorker(t, fmt.Sprintf("sandbox.mechanism = %q", mechanism)).confined()
			a.write("app.txt", "stashed\n")
			a.Repo.Run("stash", "--quiet")
			a.write("app.txt", "mine\n")
			stash, script := a.Repo.Run("stash", "list"), filepath.Join(a.box.Tmp, "reset.sh")
			a.write(script, fmt.Sprintf("(cd %s && git reset --hard HEAD) || echo refused >said\n", a.box.Work))
			a.exits(0, "run", "--worktree", "-s", "s", "!run git stash; git stash pop; sh "+script)
			assert.Equal(a, []any{"mine\n", stash}, []any{a.read("app.txt"), a.Repo.Run("stash", "list")})
			assert.Equal(a, "said", a.Repo.Run("diff", "--name-only", "HEAD", "drover/s"))
		})
	}
}

func TestTheSandboxNamesTheKeyThatOpensIt(t *testing.T) {
	u := newScriptedUser(t)
	data := u.inHome("data")
	assert.NoError(u, os.Mkdir(data, 0o700))
	u.env = append(u.env, "NPM_TOKEN=made-up-token")
	key := fmt.Sprintf("write = [%q]", data)
	assert.Contains(u, u.exits(1, "run", "--verify", "touch ~/data/x", "!say Done.").stderr.String(), key, "[sandbox]")
	u.exits(1, "sandbox", "--", "sh", "-c", "touch ~/data/x")
	summary := decode[confine.Summary](u.exits(0, "sandbox", "--json"))
	assert.Equal(u, []any{drover.SandboxNamespaces, []string{"NPM_TOKEN"}, []string{"*"}}, []any{summary.Mechanism, summary.Withheld, summary.Network})
	assert.Equal(u, []bool{true, false, true}, []bool{slices.Contains(summary.Write, u.box.Work), slices.Contains(summary.Write, data), slices.Contains(summary.Hidden, u.home)})

	u.useScripted("[sandbox]\nenv = ['NPM_TOKEN']\n" + key)
	u.exits(0, "run", "--verify", `test -n "$NPM_TOKEN" && touch ~/data/x`, "!say Done.")
	u.exits(7, "sandbox", "--", "sh", "-c", "rm ~/data/x && exit 7")
}

func TestOnlyThePersonWidensTheSandbox(t *testing.T) {
	a := newWorker(t, "").confined()
	sender, approver := a.with("DROVER_TOKEN="+a.token("ci", "--scope", "read,send")), a.with("DROVER_TOKEN="+a.token("lead", "--scope", "read,send,approve"))
	assert.Contains(a, sender.exits(3, "run", "--sandbox", "none", "hello").stderr.String(), "scope approve")
	assert.Contains(a, sender.exits(2, "review", "--sandbox", "none").stderr.String(), "scope approve")
	assert.Equal(a, drover.SandboxNamespaces, sender.message(0, "run", "hello").Sandbox)
	assert.Equal(a, drover.SandboxNone, approver.message(0, "run", "-s", "s", "--sandbox", "none", "hello").Sandbox)
	// The choice was for that message alone.
	assert.Equal(a, drover.SandboxNamespaces, sender.message(0, "run", "-s", "s", "again").Sandbox)

	a.write(".drover.toml", "[sandbox]\nmechanism = 'none'\n")
	assert.Equal(a, drover.SandboxNamespaces, a.message(0, "run", "hello").Sandbox)
	assert.Contains(a, a.exits(3, "run", "--worktree", "hello").stderr.String(), ".drover.toml:1", "hold only [review]")
}

func TestASessionInTheHomeOrTheRootIsRefused(t *testing.T) {
	u := newScriptedUser(t)
	for _, dir := range []string{u.box.Home, filepath.Dir(u.box.Home), "/"} {
		assert.Contains(u, u.exits(2, "run", "-C", dir, "hello").stderr.String(), "holds all of your home", "--sandbox none")
	}
	u.exits(0, "run", "-C", u.box.Home, "--sandbox", "none", "hello")
}

// refuse makes system calls fail for all that the test's goroutine starts from now on.
func (u *user) refuse(calls ...uint32) {
	runtime.LockOSThread() // The thread ends with the test, and takes the filter along.
	const give = unix.BPF_RET | unix.BPF_K
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range calls {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	program = append(program, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW})
	assert.NoError(u, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(filter))); errno != 0 {
		u.Fatal(errno)
	}
}

func (u *user) checkedSandbox(code int) doctor.Sandbox {
	return decode[struct{ Sandbox doctor.Sandbox }](u.exits(code, "doctor", "--json")).Sandbox
}

// Ubuntu 24.04 grants a user namespace, and refuses every mount in it.
func TestLandlockStandsInWhereMountsAreRefused(t *testing.T) {
	u := newScriptedUser(t)
	u.refuse(unix.SYS_MOUNT)
	assert.Equal(u, drover.SandboxLandlock, u.message(0, "run", "hello").Sandbox)
	checked := u.checkedSandbox(0)
	assert.Equal(u, "landlock", string(checked.Mechanism))
	assert.Contains(u, strings.Join(checked.Gaps, "\n"), "hooks")
	assert.Contains(u, u.exits(2, "run", "--sandbox", "namespaces", "hello").stderr.String(), "does not allow mounts")

	u.useScripted("sandbox.network = ['example.com']")
	assert.Contains(u, u.exits(2, "run", "hello").stderr.String(), "cannot hold agents to the hosts")
}

func TestNothingRunsUnconfinedUnlessThePersonSaysSo(t *testing.T) {
	u := newScriptedUser(t)
	u.program = shippedBinary()
	u.refuse(unix.SYS_MOUNT, unix.SYS_LANDLOCK_CREATE_RULESET)
	for _, args := range [][]string{{"run", "hello"}, {"send", "hello"}, {"schedule", "add", "nightly", "--every", "24h", "hello"}, {"sandbox"}} {
		assert.Contains(u, u.exits(2, args...).stderr.String(), "does not allow mounts", "Landlock", "--sandbox none")
	}
	assert.Contains(u, string(u.checkedSandbox(1).Problem), "no sandbox works here")
	assert.Equal(u, []string(nil), u.received())
	assert.Equal(u, drover.SandboxNone, u.message(0, "run", "--sandbox", "none", "hello").Sandbox)
	u.exits(0, "demo")
}
