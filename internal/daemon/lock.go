package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/home"
)

const pollEvery = 10 * time.Millisecond

// ErrAlreadyRunning means that another daemon owns the home.
var ErrAlreadyRunning = errors.New("a daemon is already running")

var errLocked = errors.New("locked")

// tryLock takes a lock that lasts until the file is closed or the process dies.
func tryLock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; set DROVER_HOME to a folder that you can write to", err)
	}
	if err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("cannot lock %s: %w; set DROVER_HOME to a folder on a local disk", path, err)
	}
	return file, nil
}

// lockDaemon tries for a moment, since [Alive] holds the lock while it looks.
func lockDaemon(h home.Home) (*os.File, error) {
	for range 20 {
		if file, err := tryLock(h.DaemonLock(), syscall.LOCK_EX); !errors.Is(err, errLocked) {
			return file, err
		}
		time.Sleep(pollEvery)
	}
	return nil, fmt.Errorf("%w in %s; use it, or end it with `drover daemon stop`", ErrAlreadyRunning, h.Dir)
}

// KeepOut lets no daemon start until release is called, or is [ErrAlreadyRunning].
func KeepOut(h home.Home) (release func(), err error) {
	if err := h.Create(); err != nil {
		return nil, err
	}
	lock, err := lockDaemon(h)
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// Alive reports whether a daemon exists, even one that does not answer yet or
// any more.
func Alive(h home.Home) bool {
	file, err := tryLock(h.DaemonLock(), syscall.LOCK_SH)
	if err == nil {
		file.Close()
	}
	return errors.Is(err, errLocked)
}

func answers(ctx context.Context, h home.Home) bool {
	conn, err := h.Dial(ctx)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func markStopped(h home.Home) error { return os.WriteFile(h.StopMark(), nil, 0o600) }

// wasStopped reports whether the last daemon ended on purpose.
func wasStopped(h home.Home) bool {
	_, err := os.Lstat(h.StopMark())
	return err == nil
}
