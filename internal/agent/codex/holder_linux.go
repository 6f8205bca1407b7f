package codex

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// lockOwner returns the pid that holds the flock on a file, or 0. It goes by the
// inode alone, since stat names another device on btrfs and overlayfs.
func lockOwner(path string) int {
	var file syscall.Stat_t
	if syscall.Stat(path, &file) != nil {
		return 0
	}
	locks, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(locks)) {
		// As in "1: FLOCK ADVISORY WRITE 4321 fe:00:987654 0 EOF".
		const kind, owner, place = 1, 4, 5
		if f := strings.Fields(line); len(f) > place && f[kind] == "FLOCK" && strings.HasSuffix(f[place], fmt.Sprint(":", file.Ino)) {
			pid, _ := strconv.Atoi(f[owner])
			return pid
		}
	}
	return 0
}
