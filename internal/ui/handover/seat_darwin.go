package handover

import "syscall"

// interfaceAttributes are none, since macOS has no signal for a parent's death.
func interfaceAttributes() *syscall.SysProcAttr { return nil }
