package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// newInhibitedUser has a stand-in as the only systemd-inhibit on PATH, and open work.
func newInhibitedUser(t *testing.T, script string) *user {
	u := newScriptedUser(t)
	u.program = plainBinary()
	assert.NoError(u, os.WriteFile(filepath.Join(u.box.Bin, "systemd-inhibit"), fmt.Appendf(nil, "#!/bin/sh\ncd %s\n%s\n", u.box.Work, script), 0o700))
	u.exits(0, "send", "-a", "scripted", "-s", "s", "!hang")
	return u
}

func (u *user) warnings() string {
	return strings.Join(decode[drover.Status](u.exits(0, "status", "--json")).Warnings, "\n")
}

func TestTheInhibitorDiesWithTheDaemon(t *testing.T) {
	u := newInhibitedUser(t, `echo $$ "$@" > part; mv part held; shift 4; "$@"; sleep 600`)
	u.awaitFile("held")
	pid, arguments, _ := strings.Cut(u.read("held"), " ")
	assert.Contains(u, arguments, "--what=sleep --mode=block --who=drover")
	assert.Equal(u, "", u.warnings())

	number, err := strconv.Atoi(pid)
	assert.NoError(u, err)
	inhibitor, alive := readProcess(number)
	assert.Equal(u, true, alive)
	family := append(descendants(number), inhibitor)
	u.killDaemon()
	u.allEnd(promisedEnd, family)
}

func TestARefusedInhibitorIsReported(t *testing.T) {
	u := newInhibitedUser(t, "echo 'Failed to inhibit: Access denied' >&2; exit 1")
	u.eventually(patience, "the log tells", func() bool { return strings.Contains(u.daemonLog(), "Access denied") })
	assert.Contains(u, u.warnings(), "cannot keep this machine awake", "Access denied", "keep_awake = false")
	u.exits(0, "stop", "s")
	u.eventually(patience, "the warning ends with the work", func() bool { return u.warnings() == "" })
}
