package session

import (
	"time"

	"github.com/drover-sh/drover"
)

// transitionEvery is how finely spend is placed in time while a session does one thing.
const transitionEvery = 30 * time.Second

// An Activity is what a session is doing. The zero value is unknown.
type Activity struct {
	State drover.SessionState
	Cause drover.WaitCause
}

// A Transition says what a session does from a time on, and all that it had spent by then.
// Transitions are few, so a timeline costs the same however much an agent says.
type Transition struct {
	Session string
	At      time.Time
	Activity
	Spent drover.Usage
}

// Follows reports whether a transition is worth keeping after the last one that was.
func (t Transition) Follows(last Transition) bool {
	if t.Activity != last.Activity {
		return true
	}
	// Usage can come after its turn has ended, with no later transition to carry it.
	return t.Spent != last.Spent && (t.State != drover.SessionRunning || t.At.Sub(last.At) >= transitionEvery)
}
