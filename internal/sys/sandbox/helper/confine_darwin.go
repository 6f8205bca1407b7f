package helper

import (
	"os"
	"syscall"
)

// Apply does nothing, since sandbox-exec does it all.
func (Entry) Apply(*syscall.SysProcAttr) {}

func confine(o Order) ([]int, error) { return nil, os.Chdir(string(o.Dir)) }

// LandlockABI is 0, since there is no Landlock.
func LandlockABI() int { return 0 }
