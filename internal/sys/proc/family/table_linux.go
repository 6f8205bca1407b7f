package family

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// TableIsOurs reports whether the pids in /proc mean what they mean to kill.
func TableIsOurs() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
}

func listPIDs() []int {
	if !TableIsOurs() {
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

// LookUp reads a process's row, if it has one.
func LookUp(pid int) (Entry, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Entry{}, false
	}
	return parseStat(pid, stat)
}

func parseStat(pid int, stat []byte) (Entry, bool) {
	// Positions after the name, which may itself hold spaces and brackets.
	const state, parent, group, session, threads, born = 0, 1, 2, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= born {
		return Entry{}, false
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64)
		return n
	}
	return Entry{
		Identity: Identity{PID: pid, Born: number(born)},
		Parent:   int(number(parent)),
		Group:    int(number(group)),
		Session:  int(number(session)),
		// A process whose first thread has exited shows as Z while others run.
		Zombie: fields[state] == "Z" && number(threads) <= 1,
	}, true
}

// Environment returns a process's variables, separated by NULs, if it may be read.
func Environment(pid int) []byte {
	variables, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return variables
}
