package family

import (
	"golang.org/x/sys/unix"
)

func listPIDs() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(table))
	for i := range table {
		pids[i] = int(table[i].Proc.P_pid)
	}
	return pids
}

// LookUp reads a process's row, if it has one.
func LookUp(pid int) (Entry, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.PID", pid)
	if err != nil || pid == 0 {
		return Entry{}, false
	}
	session, _ := unix.Getsid(pid)
	return Entry{
		Identity: Identity{PID: pid, Born: info.Proc.P_starttime.Nano()},
		Parent:   int(info.Eproc.Ppid),
		Group:    int(info.Eproc.Pgid),
		Session:  session,
		Zombie:   info.Proc.P_stat == zombie,
	}, true
}

// Environment returns a process's arguments and variables, separated by NULs,
// as far as they may be read.
func Environment(pid int) []byte {
	variables, _ := unix.SysctlRaw("kern.procargs2", pid)
	return variables
}
