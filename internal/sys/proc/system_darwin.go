package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is false because macOS has no subreapers: an orphan goes to
// launchd, and only its session or its mark still ties it to the keeper.
const adoptsOrphans = false

// runsDeletedBinaries is false because a program can only be started by its path.
const runsDeletedBinaries = false

func executable() (string, error) { return PinnedExecutable() }

func becomeKeeper() error { return nil }

// agentAttributes gives the agent its own group, so that its "kill 0" spares the keeper.
func agentAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

func listPIDs() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(table))
	for i := range table {
		pids[i] = int(table[i].Proc.P_pid)
	}
	return pids
}

func lookUp(pid int) (entry, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid == 0 {
		return entry{}, false
	}
	session, _ := unix.Getsid(pid)
	return entry{
		identity: identity{pid: pid, born: info.Proc.P_starttime.Nano()},
		parent:   int(info.Eproc.Ppid),
		group:    int(info.Eproc.Pgid),
		session:  session,
		zombie:   info.Proc.P_stat == zombie,
	}, true
}

// environment returns a process's arguments and variables, separated by NULs,
// as far as they may be read.
func environment(pid int) []byte {
	variables, _ := unix.SysctlRaw("kern.procargs2", pid)
	return variables
}
