package checkpoint

import (
	"errors"
	"syscall"
	"time"
)

func changeTime(stat *syscall.Stat_t) time.Time { return time.Unix(stat.Ctimespec.Unix()) }

func syncFileSystem(string) error { return errors.ErrUnsupported }
