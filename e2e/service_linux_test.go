package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// systemctl stands in for a user's systemd with one unit. As that does, it gives the
// daemon only the unit's environment, and starts it again after a failure unless it
// was stopped. Here that waits for the file "again", and "down" fails every call.
const systemctl = `#!/bin/sh
cd "$HOME/systemd" || exit 1
[ -e down ] && { echo 'Failed to connect to bus: No medium found' >&2; exit 1; }
halt() {
	[ -e active ] || return 0
	touch halting
	[ -e pid ] && kill "$(cat pid)" 2>/dev/null
	while [ -e active ]; do sleep 0.01; done
	rm halting
}
supervise() {
	eval "set -- $(sed -n 's/^Environment=//p' unit | tr '\n' ' ') $(sed -n 's/^ExecStart=//p' unit)"
	until [ -e halting ]; do
		env -i "$@" & echo $! > pid
		wait $! && break
		rm pid
		until [ -e again ] || [ -e halting ]; do sleep 0.01; done
	done
	rm -f pid active
}
case $2 in
enable) cp "$3" unit ;;
disable) rm unit ;;
stop) halt ;;
restart)
	[ -e masked ] && { echo 'Unit is masked.' >&2; exit 1; }
	halt; touch active; (exec > journal 2>&1; supervise) & ;;
show) echo "MainPID=$(cat pid 2>/dev/null)"; [ -e unit ] && echo UnitFileState=enabled ;;
esac
exit 0
`

const loginctl = `#!/bin/sh
cd "$HOME/systemd" || exit 1
case $1 in
show-user) [ -e linger ] && echo Linger=yes ;;
*) [ -e may-linger ] && touch linger ;;
esac
`

type serviceStatus struct {
	Installed, Enabled, Running, SurvivesLogout bool
	File                                        string
	Daemon                                      drover.Daemon
	Warnings                                    []string
}

func newSystemdUser(t *testing.T) *user {
	u := newScriptedUser(t)
	u.program = plainBinary()
	assert.NoError(u, os.Mkdir(u.systemd(""), 0o700))
	for name, script := range map[string]string{"systemctl": systemctl, "loginctl": loginctl} {
		assert.NoError(u, os.WriteFile(filepath.Join(u.box.Bin, name), []byte(script), 0o700))
	}
	return u
}

func (u *user) systemd(name string) string { return filepath.Join(u.box.Home, "systemd", name) }

func (u *user) service(verb string, flags ...string) serviceStatus {
	u.Helper()
	return decode[serviceStatus](u.exits(0, append([]string{"service", verb, "--json"}, flags...)...))
}

func TestAServiceTakesWorkOverAndGivesItBack(t *testing.T) {
	u := newSystemdUser(t)
	u.env = append(u.env, "ANTHROPIC_API_KEY=hunter2")
	u.write(u.systemd("may-linger"), "")
	u.write(filepath.Join(u.home, "service.env"), "OWN=from the file\n")
	u.exits(0, "send", "-s", "s", "--id", "m", "task\n!say one\n!hang\n!say two\n!hang\n!say done")
	u.sees("s", `"text":"one"`)

	printed := u.exits(0, "service", "install", "--print").stdout.String()
	assert.Equal(u, false, u.service("status").Installed)
	status := u.service("install", "--grace", "0s")
	assert.Equal(u, serviceStatus{true, true, true, true, status.File, u.daemon(), []string{}}, status)
	assert.Equal(u, []any{printed, false}, []any{u.read(status.File), strings.Contains(printed, "hunter2")})
	u.sees("s", `"text":"two"`)
	// A caller with a token brings no environment, and so gets the daemon's.
	asker := u.with("DROVER_TOKEN=" + u.token("ci", "--scope", "admin"))
	assert.Equal(u, "from the file, and no key", strings.TrimSpace(asker.message(0, "run", `!answer echo "$OWN, and ${ANTHROPIC_API_KEY:-no key}"`).Text))

	gone := u.service("uninstall", "--grace", "0s")
	assert.Equal(u, []bool{false, true, false, false}, []bool{gone.Installed, gone.Daemon.Running, u.exists(status.File), u.exists(u.systemd("active"))})
	m := u.message(0, "wait", "m")
	assert.Equal(u, []any{"done", 0, 1}, []any{m.Text, m.Continues, strings.Count(strings.Join(u.received(), " "), "task")})
}

func TestCommandsWorkWithTheManager(t *testing.T) {
	u := newSystemdUser(t)
	u.useScripted("notify.phone = { kind = 'ntfy', url_env = 'PHONE', on = ['approval'] }")
	assert.Contains(u, u.exits(0, "service", "install").stdout.String(), "will stop when you log out", "sudo loginctl enable-linger", "put PHONE in")
	managed := func() int {
		u.Helper()
		status := u.service("status")
		assert.Equal(u, true, status.Running)
		return status.Daemon.PID
	}
	crashed := func() bool { return !u.exists(u.systemd("pid")) }

	first := managed()
	u.exits(0, "daemon", "restart")
	assert.Equal(u, false, managed() == first)

	// The manager owes it a restart, which a command need not wait for, and a stop calls off.
	u.killDaemon()
	u.eventually(patience, "the crash is noticed", crashed)
	u.exits(0, "run", "hello")
	assert.NoError(u, syscall.Kill(managed(), syscall.SIGQUIT))
	u.eventually(patience, "the crash is noticed", crashed)
	assert.Contains(u, u.daemonLog(), "SIGQUIT", "goroutine ")
	u.exits(0, "daemon", "stop")
	assert.Equal(u, false, u.exists(u.systemd("active")))

	// A stop that the manager has no part in is no failure to it.
	u.write(u.systemd("again"), "")
	u.exits(0, "daemon", "start")
	assert.NoError(u, syscall.Kill(managed(), syscall.SIGTERM))
	u.eventually(patience, "the service is at rest", func() bool { return !u.exists(u.systemd("active")) })

	// Nor is a daemon that was there first.
	serve := u.start("serve", "--json")
	serve.await(serve.stdout, "pid")
	u.exits(0, "serve", "--managed", "--state", u.home, "--config", filepath.Join(u.home, "config.toml"))
	assert.Contains(u, u.exits(0, "service", "status").stdout.String(), "not the service's")
	u.exits(0, "daemon", "stop")
	serve.ends(0)

	assert.NoError(u, os.Remove(u.systemd("again")))
	u.write(filepath.Join(u.home, "service.env"), "no setting")
	u.refuses(1, []string{"daemon", "start"}, "line 1 of", "service.env")
	u.exits(0, "daemon", "stop")

	other := *u
	other.program = binary()
	other.refuses(2, []string{"daemon", "restart"}, "the service runs "+plainBinary())

	u.write(u.systemd("down"), "")
	u.refuses(1, []string{"daemon", "start"}, "Failed to connect to bus", "service uninstall")
	assert.Equal(u, false, u.service("uninstall").Installed)
	u.exits(0, "run", "hello")
}

func TestAServiceThatCannotWorkLeavesNothing(t *testing.T) {
	u := newSystemdUser(t)
	install := []string{"service", "install"}
	u.write(u.systemd("masked"), "")
	u.refuses(1, install, "removed again", "Unit is masked")
	u.write(u.systemd("down"), "")
	u.refuses(1, install, "systemd is not running for this user", "No medium found")
	assert.NoError(u, os.Remove(filepath.Join(u.box.Bin, "systemctl")))
	u.refuses(1, install, "no systemd", "drover serve")
	u.with("DROVER_URL=http://127.0.0.1:1").refuses(2, install, "own machine")

	status := u.service("status")
	assert.Equal(u, []any{false, true, []string{}}, []any{status.Installed, status.Daemon.Running, status.Warnings})
}
