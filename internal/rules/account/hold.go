// Package account decides when to hold back the work of all agents that share a login. When one turn hits
// a usage limit or a login failure, a [Hold] keeps the others from failing in the same way.
package account

import (
	"time"

	"github.com/drover-sh/drover"
)

// A Hold keeps an account's turns from starting. The zero value is no hold.
//
// A hold does not end by the clock. Once Until has passed, one turn at a time
// may try, and the first to get an answer from the provider lifts it.
type Hold struct {
	Class drover.FailureClass `json:"class"`
	Label string              `json:"label"`
	// Until is when a turn may next try. It is zero if only a person can let one try.
	Until time.Time `json:"until,omitzero"`
}

// Placed reports whether there is a hold at all.
func (h Hold) Placed() bool { return h.Class != "" }

// NeedsPerson reports whether the hold lasts until a person acts.
func (h Hold) NeedsPerson() bool { return h.Placed() && h.Until.IsZero() }

// Blocks reports whether it is too early for any turn to try.
func (h Hold) Blocks(now time.Time) bool { return h.NeedsPerson() || h.Until.After(now) }

// Extend returns the stricter of two holds.
func (h Hold) Extend(other Hold) Hold {
	if h.NeedsPerson() || !other.NeedsPerson() && h.Until.After(other.Until) {
		return h
	}
	return other
}

// Earlier moves the hold's time back with a clock that was set back. If the clock was wrong before and is
// right now, one turn tries too soon and learns the true reset.
func (h Hold) Earlier(by time.Duration) Hold {
	if !h.Until.IsZero() {
		h.Until = h.Until.Add(-by)
	}
	return h
}

// TryNow returns the hold with its wait cut short.
func (h Hold) TryNow(now time.Time) Hold {
	if h.Blocks(now) {
		h.Until = now
	}
	return h
}

// Equal compares times as instants.
func (h Hold) Equal(other Hold) bool {
	return h.Class == other.Class && h.Label == other.Label && h.Until.Equal(other.Until)
}
