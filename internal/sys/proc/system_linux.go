package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a keeper becomes the parent of every descendant
// whose own parent dies.
const adoptsOrphans = true

// runsDeletedBinaries says that /proc keeps a way to a running program's file.
const runsDeletedBinaries = true

// executable names the running binary, even if it has been replaced on disk.
func executable() (string, error) {
	if !procIsOurs() {
		return "", errors.New("/proc does not show this process; mount it for this PID namespace")
	}
	return "/proc/self/exe", nil
}

// procIsOurs reports whether the pids in /proc mean what they mean to kill.
func procIsOurs() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
}

func becomeKeeper() error {
	// Without a name, top would list the keeper as "exe".
	_ = os.WriteFile("/proc/self/comm", []byte(keeperProgram+" "+keeperArgument), 0)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// agentAttributes gives the agent its own group, so that its "kill 0" spares the keeper.
func agentAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func listPIDs() []int {
	if !procIsOurs() {
		return nil
	}
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func lookUp(pid int) (entry, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return entry{}, false
	}
	return parseStat(pid, stat)
}

func parseStat(pid int, stat []byte) (entry, bool) {
	// Positions after the name, which may itself hold spaces and brackets.
	const state, parent, group, session, threads, born = 0, 1, 2, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= born {
		return entry{}, false
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64)
		return n
	}
	return entry{
		identity: identity{pid: pid, born: number(born)},
		parent:   int(number(parent)),
		group:    int(number(group)),
		session:  int(number(session)),
		// A process whose first thread has exited shows as Z while others run.
		zombie: fields[state] == "Z" && number(threads) <= 1,
	}, true
}

// environment returns a process's variables, separated by NULs, if it may be read.
func environment(pid int) []byte {
	variables, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return variables
}
