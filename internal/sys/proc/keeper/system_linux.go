package keeper

import (
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a keeper becomes the parent of every descendant
// whose own parent dies.
const adoptsOrphans = true

func becomeKeeper() error {
	// Without a name, top would list the keeper as "exe".
	_ = os.WriteFile("/proc/self/comm", []byte(strings.Join(Args(), " ")), 0)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// agentAttributes gives the agent its own group, so that its "kill 0" spares the keeper.
func agentAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
