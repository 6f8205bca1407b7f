package keeper

import (
	"encoding/json"
	"time"

	"golang.org/x/sys/unix"
)

// An Instant is a reading of the monotonic clock, which means the same in every
// process. So it makes no difference how long the daemon takes to pass one on.
type Instant time.Duration

// Now reads that clock.
func Now() Instant {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every system has this clock.
	return Instant(now.Nano())
}

// Left is the time until the instant.
func (i Instant) Left() time.Duration { return time.Duration(i - Now()) }

// heed calls end when a leash is closed, or its lease runs out.
func heed(leash *json.Decoder, until Instant, end func()) {
	var expiry *time.Timer
	if until != 0 {
		expiry = time.AfterFunc(until.Left(), end)
	}
	for leash.Decode(&until) == nil && expiry != nil {
		expiry.Reset(until.Left())
	}
	end()
}
