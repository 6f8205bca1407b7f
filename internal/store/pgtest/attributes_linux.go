package pgtest

import "syscall"

// attributes end a server with a test binary that crashes.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT} }
