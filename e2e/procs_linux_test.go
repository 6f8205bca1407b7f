package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// promisedEnd is how long any process may outlive its daemon.
const promisedEnd = 3 * time.Second

// A process is known by its start time too, since pids are used again.
type process struct {
	pid, parent int
	started     string
}

func readProcess(pid int) (p process, alive bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return p, false
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	parent, _ := strconv.Atoi(fields[1])
	return process{pid, parent, fields[19]}, fields[0] != "Z" && fields[0] != "X"
}

func (p process) alive() bool {
	now, alive := readProcess(p.pid)
	return alive && now.started == p.started
}

// signal is only ever given a descendant of a daemon that the test started.
func (p process) signal(signal syscall.Signal) bool {
	return p.alive() && syscall.Kill(p.pid, signal) == nil
}

func (p process) has(variable string) bool {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.pid))
	return strings.Contains("\x00"+string(environ), "\x00"+variable)
}

func allProcesses() []process {
	var all []process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, alive := readProcess(pid); alive {
				all = append(all, p)
			}
		}
	}
	return all
}

// generations returns a process's children, then its grandchildren, and so on.
// Under a daemon those are the keepers, the agents, and their tools.
func generations(pid int) [][]process {
	all, parents := allProcesses(), []process{{pid: pid}}
	var found [][]process
	for {
		children := slices.DeleteFunc(slices.Clone(all), func(p process) bool {
			return !slices.ContainsFunc(parents, func(parent process) bool { return parent.pid == p.parent })
		})
		if len(children) == 0 {
			return found
		}
		found, parents = append(found, children), children
	}
}

func descendants(pid int) []process { return slices.Concat(generations(pid)...) }

// agentProcesses finds the user's agents and tools by their environment, and so
// also those that have lost their parents.
func (u *user) agentProcesses() []process {
	return slices.DeleteFunc(allProcesses(), func(p process) bool {
		return !p.has("TMPDIR="+u.box.Tmp+"\x00") || !p.has("DROVER_SESSION=")
	})
}

func survivors(processes []process) []process {
	return slices.DeleteFunc(slices.Clone(processes), func(p process) bool { return !p.alive() })
}

func (u *user) allEnd(within time.Duration, processes []process) {
	u.Helper()
	u.eventually(within, fmt.Sprintf("all of %v end", processes), func() bool { return len(survivors(processes)) == 0 })
}
