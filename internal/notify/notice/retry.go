package notice

import (
	"time"

	"github.com/drover-sh/drover"
)

const (
	// Patience is how long a notification is worth sending to a target that is away.
	Patience = 24 * time.Hour
	// fewTries is all that a fault gets, and the least that an absence does: a
	// laptop that wakes after two days has no network for its first try.
	fewTries = 5

	firstDelay = 5 * time.Second
	maxDelay   = 5 * time.Minute
	maxJitter  = 0.1
)

// A Setback is a try that failed.
type Setback struct {
	Kind SetbackKind
	// Why is a clause that holds no secret.
	Why        string
	RetryAfter time.Duration
}

// SetbackKind says whether time may help.
type SetbackKind int

const (
	// Away is a target that can take nothing now, so the queue behind loses nothing by waiting.
	Away SetbackKind = iota
	// Fault may be about this notification alone, which must not hold up the rest for long.
	Fault
	// Refusal is final.
	Refusal
)

// Tried returns a delivery after a try. setback is nil if that succeeded, and
// chance is uniform in [0, 1).
func Tried(d drover.Delivery, setback *Setback, now time.Time, chance float64) drover.Delivery {
	d.Tries++
	d.State, d.Error, d.NextTry, d.EndedAt = drover.DeliverySent, "", nil, &now
	if setback == nil {
		return d
	}
	d.State, d.Error = drover.DeliveryFailed, drover.OptionalText(setback.Why)
	stale := now.Sub(d.Notification.Timestamp) >= Patience
	if setback.Kind == Refusal || d.Notification.Type == drover.NotifyTest || d.Tries >= fewTries && (stale || setback.Kind == Fault) {
		return d
	}
	delay := firstDelay
	for range d.Tries - 1 {
		delay = min(3*delay, maxDelay)
	}
	delay += time.Duration(float64(delay) * maxJitter * chance)
	d.State, d.NextTry, d.EndedAt = drover.DeliveryPending, new(now.Add(max(delay, min(setback.RetryAfter, Patience)))), nil
	return d
}
