package cluster

import "os"

// bootID tells a machine from a clone of its disk.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, the folder alone must do.
	return string(id)
}
