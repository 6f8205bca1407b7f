package handover

import "syscall"

// interfaceAttributes end an interface whose command is killed, which would
// otherwise fight the shell for the terminal.
func interfaceAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
