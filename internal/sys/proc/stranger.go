package proc

import "github.com/drover-sh/drover/internal/sys/proc/family"

// Born returns when a live process started: in clock ticks since the boot on
// Linux, and in Unix nanoseconds on macOS. With the pid, that names one process.
func Born(pid int) (born int64, alive bool) {
	e, found := family.LookUp(pid)
	return e.Born, found && !e.Zombie
}

// Descends reports whether a process is ancestor, or one of its descendants.
func Descends(pid, ancestor int) bool {
	// A pid that is used again in mid-walk could lead in a circle.
	const deepest = 64
	for range deepest {
		e, found := family.LookUp(pid)
		if !found || pid == ancestor {
			return found
		}
		pid = e.Parent
	}
	return false
}
