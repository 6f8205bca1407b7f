package cluster

import "syscall"

// bootID tells a machine from a clone of its disk.
func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid") // Without it, the folder alone must do.
	return id
}
