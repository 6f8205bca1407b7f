// Package relay runs an agent that speaks in lines of JSON. The adapter brings
// the protocol as a [Translator], and the relay does all the I/O and timing.
package relay

import (
	"time"

	"github.com/drover-sh/drover/internal/agent"
)

// A Translator is a protocol as a state machine. It reads no clock and does no
// I/O: each input adds to its [Effects], which the relay takes and performs.
//
// It needs no lock. The relay calls its methods one at a time, and likewise the
// functions in its effects: [Line.Failed] and the Answer of an [agent.ToolAsks].
type Translator[Frame any] interface {
	Read(frame Frame)
	Deliver(prompt agent.Prompt)
	Interrupt()
	// Expire says that the timer has run out.
	Expire()
	// Exited is the last input. Every failed write is reported before it.
	Exited(detail string)
	// Take returns the effects since the last Take.
	Take() Effects
}

// Effects are what a translator wants done. Embedding them gives it its Take.
type Effects struct {
	Lines  []Line
	Events []agent.Event
	// If TimerChanged, Timer replaces the delay until Expire. 0 is never.
	Timer        time.Duration
	TimerChanged bool
}

// A Line is a value for the agent's input.
type Line struct {
	Value any
	// Failed, unless it is nil, hears of a write that fails. The agent is then
	// ended, since no line can follow half of one.
	Failed func(error)
}

// Send adds a line whose loss does not matter.
func (e *Effects) Send(value any) { e.SendTracked(value, nil) }

// SendTracked adds a line with a [Line.Failed].
func (e *Effects) SendTracked(value any, failed func(error)) {
	e.Lines = append(e.Lines, Line{value, failed})
}

// Emit adds an event.
func (e *Effects) Emit(event agent.Event) { e.Events = append(e.Events, event) }

// SetTimer replaces the delay until Expire. 0 is never.
func (e *Effects) SetTimer(delay time.Duration) { e.Timer, e.TimerChanged = delay, true }

// Take returns the effects and leaves none.
func (e *Effects) Take() Effects {
	taken := *e
	*e = Effects{}
	return taken
}
