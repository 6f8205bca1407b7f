package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// crossingTime is how long a daemon that had already begun to stop takes to mark that.
const crossingTime = 500 * time.Millisecond

// Stop calls ask, which tells a daemon to stop, until no daemon is left. Commands
// that were already waiting will not start another.
func Stop(ctx context.Context, h home.Home, ask func() error) error {
	if _, err := os.Stat(h.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return whileStopped(ctx, h, ask, func() error {
		stayDown(ctx, h)
		return markStopped(h)
	})
}

// Restart calls drain, which asks a daemon to stop once its tool calls are over,
// and then is Stop with a start. Ending ctx calls it off only while the old daemon
// can still go on: no work may be left without one. So the next one starts even if
// between fails, which may be nil and runs while there is none.
func Restart(ctx context.Context, h home.Home, drain, ask func() error, between func(context.Context) error) error {
	if err := h.Create(); err != nil {
		return err
	}
	// This wait comes before the lock, so that a stop can overtake it.
	if err := drain(); err != nil {
		if ctx.Err() == nil {
			return err
		}
		time.Sleep(crossingTime)
		if !wasStopped(h) {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx)
	return whileStopped(ctx, h, ask, func() (err error) {
		if between != nil {
			err = between(ctx)
		}
		return errors.Join(err, bringUp(ctx, h))
	})
}

// whileStopped holds the start lock throughout, so that no other command, which
// may be an older binary, gets a daemon in between.
func whileStopped(ctx context.Context, h home.Home, ask, then func() error) error {
	lock, err := tryLock(h.StartLock(), syscall.LOCK_EX)
	for errors.Is(err, errLocked) && sleep.For(ctx, pollEvery) == nil {
		lock, err = tryLock(h.StartLock(), syscall.LOCK_EX)
	}
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
		return cmp.Or(ask(), err) // A sandbox closes the lock, and the daemon's refusal says why.
	} else if err != nil {
		return err
	}
	defer lock.Close()

	for deadline := time.Now().Add(startLimit); Alive(h); {
		if time.Now().After(deadline) {
			return fmt.Errorf("the daemon did not stop within %s; see %s", startLimit, h.Log())
		}
		if err := errors.Join(ask(), sleep.For(ctx, pollEvery)); err != nil {
			return err
		}
	}
	return then()
}
