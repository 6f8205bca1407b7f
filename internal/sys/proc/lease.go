package proc

import (
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLeaseOver means that a tracker may start no agent.
var ErrLeaseOver = errors.New("this host's lease has run out")

// Grace is how long an agent may outlast the end of its tracker's lease.
const Grace = grace

// An instant is a reading of the monotonic clock, which means the same in every
// process. So it makes no difference how long the daemon takes to pass one on.
type instant time.Duration

func thisInstant() instant {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every system has this clock.
	return instant(now.Nano())
}

func (i instant) left() time.Duration { return time.Duration(i - thisInstant()) }

// A lease is how long a tracker's agents may live. The zero value has no end.
type lease struct {
	mu      sync.Mutex
	until   instant
	leashes map[*os.File]struct{}
}

// Lease has the keepers end their agents at a time unless it is called again, even
// if the daemon is frozen by then. It binds only the agents started after its first call.
func (h *Tracker) Lease(until time.Time) {
	l := &h.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	// In this order, a freeze between the two readings can only shorten the lease.
	now := thisInstant()
	l.until = now + instant(time.Until(until))
	for leash := range l.leashes {
		// A keeper that has stopped reading ends its agent by the last that it read.
		_ = leash.SetWriteDeadline(time.Now().Add(longestPause))
		_ = json.NewEncoder(leash).Encode(l.until)
	}
}

// give sends a keeper its order, and then every renewal until release is called.
func (h *Tracker) give(leash *os.File, o order) (release func(), err error) {
	l := &lease{}
	if h != nil {
		l = &h.lease
	}
	l.mu.Lock()
	o.Until = l.until
	l.mu.Unlock()
	if o.Until != 0 && o.Until.left() <= 0 {
		return func() {}, ErrLeaseOver
	}
	// A failed write means a dead keeper, which the missing report tells too.
	if _ = json.NewEncoder(leash).Encode(o); o.Until == 0 {
		return func() {}, nil
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leashes == nil {
		l.leashes = map[*os.File]struct{}{}
	}
	l.leashes[leash] = struct{}{}
	_ = json.NewEncoder(leash).Encode(l.until) // It may have been renewed meanwhile.
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.leashes, leash)
	}, nil
}

// heed calls end when a leash is closed, or its lease runs out.
func heed(leash *json.Decoder, until instant, end func()) {
	var expiry *time.Timer
	if until != 0 {
		expiry = time.AfterFunc(until.left(), end)
	}
	for leash.Decode(&until) == nil && expiry != nil {
		expiry.Reset(until.left())
	}
	end()
}
