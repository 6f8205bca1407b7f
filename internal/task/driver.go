package task

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A driver is the goroutine of one task. It lasts while the task is not settled, or somebody holds it.
type driver struct {
	*Service
	name string
	wake wakeup.Signal
	// holds counts the callers who use it, and adopted is set if it was there when the daemon started.
	// Both need driversMu.
	holds   int
	adopted bool

	// worktree is held for reading while a message is being sent, and for writing while the worktree is removed.
	worktree sync.RWMutex
	// observing is held for an observation, and guards sight.
	observing sync.Mutex
	sight     sight
	// upToDate is set unless its session has changed since its last observation began.
	upToDate atomic.Bool
	// followsElsewhere is set if it comes after an open task of another host, whose changes give no signal.
	followsElsewhere atomic.Bool
}

// driver returns a task's driver, and starts it if there is none. init, if set, runs under driversMu.
func (s *Service) driver(name string, init func(*driver)) *driver {
	s.driversMu.Lock()
	defer s.driversMu.Unlock()
	d := s.drivers[name]
	if d == nil {
		d = &driver{Service: s, name: name, wake: wakeup.New()}
		s.drivers[name] = d
		s.spawn(d.run)
	}
	if init != nil {
		init(d)
	}
	return d
}

// hold returns a task's driver, which stays its only one until release is called.
func (s *Service) hold(name string) (d *driver, release func()) {
	d = s.driver(name, func(d *driver) { d.holds++ })
	return d, func() {
		s.driversMu.Lock()
		defer s.driversMu.Unlock()
		d.holds--
		d.wake.Notify()
	}
}

func (s *Service) wakeIfDriven(name string) {
	s.driversMu.Lock()
	defer s.driversMu.Unlock()
	if d := s.drivers[name]; d != nil {
		d.wake.Notify()
	}
}

// retire reports whether the driver may end. Nothing then needs the task's environment.
func (d *driver) retire() bool {
	d.driversMu.Lock()
	defer d.driversMu.Unlock()
	if d.holds > 0 || len(d.wake) > 0 {
		return false
	}
	delete(d.drivers, d.name)
	d.envs.Remove(d.name)
	return true
}

func (d *driver) run(ctx context.Context) {
	if d.ready(ctx) != nil {
		return
	}
	var job job
	defer job.stop()
	for {
		state, err := d.observe(ctx)
		gone := errors.Is(err, store.ErrNotFound)
		switch {
		case gone || err == nil && state.Settled():
			if job.stop(); d.retire() {
				return
			}
		case err == nil:
			job.follow(ctx, d, state)
		case ctx.Err() == nil && !store.IsAway(err):
			d.Log.Warn("cannot observe a task", "task", d.name, "error", err)
		}
		if !d.rest(ctx, state, err != nil && !gone || state.Due != "" || d.followsElsewhere.Load()) {
			return
		}
	}
}

// rest returns when the task may have changed, or false once ctx has ended. A person's commits give no
// signal, so it looks at the branches' files. It waits until those stay the same for a while, so as not to
// act in the middle of a rebase.
func (d *driver) rest(ctx context.Context, state taskrules.State, retries bool) bool {
	polls := retries || !state.Dormant && !state.State.InHand() && !state.State.Ended()
	for last := (fingerprint{}); ; {
		var tick <-chan time.Time
		if polls {
			tick = time.After(pollEvery)
		}
		select {
		case <-ctx.Done():
			return false
		case <-d.wake:
			return true
		case <-tick:
		}
		now, changed := d.peek()
		if retries || changed && now == last {
			return true
		}
		last = now
	}
}

// A job is the duty that a driver has under way.
type job struct {
	duty   taskrules.Duty
	head   drover.OptionalText
	cancel context.CancelFunc
	done   chan struct{}
}

// follow keeps exactly the duty under way that is due. One that has ended and is still due begins again.
func (j *job) follow(ctx context.Context, d *driver, state taskrules.State) {
	select {
	case <-j.done:
	default:
		if j.done != nil && j.duty == state.Due && j.head == state.Head {
			return
		}
	}
	if j.stop(); state.Due == "" {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	*j = job{duty: state.Due, head: state.Head, cancel: cancel, done: done}
	go func() {
		defer close(done)
		if err := d.perform(ctx, state); err != nil && ctx.Err() == nil {
			d.Log.Warn("a task's duty failed, and will be tried again", "task", d.name, "duty", state.Due, "error", err)
		}
	}()
}

func (j *job) stop() {
	if j.done != nil {
		j.cancel()
		<-j.done
	}
	*j = job{}
}
