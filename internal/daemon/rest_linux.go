package daemon

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseCode lets go of the binary's pages, most of which only starting up or
// some past request needed. They stay in the page cache until the system wants the
// memory, and those that are used again come back from there.
func releaseCode() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without it, nothing is released.
	var from, to, inode uint64
	var modes, offset, device string
	for line := range strings.Lines(string(mappings)) {
		switch name, value, _ := strings.Cut(line, " "); {
		case strings.Contains(name, "-"):
			if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &from, &to, &modes, &offset, &device, &inode); err != nil {
				inode = 0
			}
		// A page that the loader or a debugger has changed is not the file's any more.
		case name == "Anonymous:" && strings.TrimSpace(value) == "0 kB" && inode != 0 && (modes == "r-xp" || modes == "r--p"):
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(from), uintptr(to-from), unix.MADV_DONTNEED)
		}
	}
}
