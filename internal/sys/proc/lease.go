package proc

import (
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc/family"
	"github.com/drover-sh/drover/internal/sys/proc/keeper"
)

// ErrLeaseOver means that a tracker may start no agent.
var ErrLeaseOver = errors.New("this host's lease has run out")

// Grace is how long an agent may outlast the end of its tracker's lease.
const Grace = family.Grace

// A lease is how long a tracker's agents may live. The zero value has no end.
type lease struct {
	mu      sync.Mutex
	until   keeper.Instant
	leashes map[*os.File]struct{}
}

// Lease has the keepers end their agents at a time unless it is called again, even
// if the daemon is frozen by then. It binds only the agents started after its first call.
func (h *Tracker) Lease(until time.Time) {
	l := &h.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	// In this order, a freeze between the two readings can only shorten the lease.
	now := keeper.Now()
	l.until = now + keeper.Instant(time.Until(until))
	for leash := range l.leashes {
		// A keeper that has stopped reading ends its agent by the last that it read.
		_ = leash.SetWriteDeadline(time.Now().Add(family.LongestPause))
		_ = json.NewEncoder(leash).Encode(l.until)
	}
}

// give sends a keeper its order, and then every renewal until release is called.
func (h *Tracker) give(leash *os.File, o keeper.Order) (release func(), err error) {
	l := &lease{}
	if h != nil {
		l = &h.lease
	}
	l.mu.Lock()
	o.Until = l.until
	l.mu.Unlock()
	if o.Until != 0 && o.Until.Left() <= 0 {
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
