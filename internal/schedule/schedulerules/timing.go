package schedulerules

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover/internal/schedule/moment"
)

const minInterval = time.Second

// Timing has one of Cron, Every and At.
type Timing struct {
	Cron  string    `json:"cron,omitempty"`
	Every string    `json:"every,omitempty"`
	At    time.Time `json:"at,omitzero"`
	Zone  string    `json:"zone"`
}

func (t Timing) once() bool { return t.Cron == "" && t.Every == "" }

// A cadence is a parsed [Timing].
type cadence struct {
	zone *time.Location
	// after returns the slot that follows another, or zero.
	after func(slot time.Time) time.Time
}

func (t Timing) cadence() (cadence, error) {
	zone, err := time.LoadLocation(t.Zone)
	if err != nil || zone == time.Local {
		return cadence{}, fmt.Errorf("%.60q is not a known time zone; give --tz an IANA name, such as Europe/Berlin or UTC", t.Zone)
	}
	c := cadence{zone: zone}
	switch {
	case t.Cron != "":
		c.after, err = readCron(t.Cron, zone)
	case t.Every != "":
		c.after, err = readInterval(t.Every)
	default:
		c.after = func(time.Time) time.Time { return time.Time{} }
	}
	return c, err
}

func readInterval(text string) (after func(time.Time) time.Time, err error) {
	interval, err := moment.Duration(text)
	if err == nil && interval < minInterval {
		err = fmt.Errorf("an interval of %.60s is too short; give --every %s or more", text, minInterval)
	}
	return func(slot time.Time) time.Time { return slot.Add(interval) }, err
}

// slots returns at most n, starting with first.
func (c cadence) slots(first time.Time, n int) (slots []time.Time) {
	for slot := first; !slot.IsZero() && len(slots) < n; slot = c.after(slot) {
		slots = append(slots, slot)
	}
	return slots
}

// A stretch is the slots that have come and are not yet taken.
type stretch struct {
	first, last time.Time
	count       int
}

// upTo returns the slots from first to now, and the one after them.
func (c cadence) upTo(first, now time.Time) (due stretch, next time.Time) {
	due.first = first
	for next = first; !next.IsZero() && !next.After(now); next = c.after(next) {
		due.last = next
		due.count++
	}
	return due, next
}
