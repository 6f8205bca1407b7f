package codex

import (
	"os/exec"
	"strconv"
	"strings"
)

// lockOwner returns the pid that has a file open, or 0. macOS does not tell who
// holds an flock.
func lockOwner(path string) int {
	pids, _ := exec.Command("/usr/sbin/lsof", "-t", "--", path).Output()
	first, _, _ := strings.Cut(string(pids), "\n")
	pid, _ := strconv.Atoi(first)
	return pid
}
