package keeper

import "syscall"

// adoptsOrphans is false because macOS has no subreapers: an orphan goes to
// launchd, and only its session or its mark still ties it to the keeper.
const adoptsOrphans = false

func becomeKeeper() error { return nil }

// agentAttributes gives the agent its own group, so that its "kill 0" spares the keeper.
func agentAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
