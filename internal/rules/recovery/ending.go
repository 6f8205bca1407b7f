// Package recovery reads how a turn ended and decides whether, and when, to
// continue it. It is pure: it reads no clock, file or socket.
package recovery

import (
	"time"

	"github.com/drover-sh/drover"
)

// EndKind is the way a turn ended, as the agent's final frame tells it.
type EndKind int

const (
	// Answered is a turn that finished its work.
	Answered EndKind = iota + 1
	// Silent is a turn that claims success but gave no text and called no tool.
	Silent
	// Refused is the provider's content filter.
	Refused
	// Truncated is output that was cut at the token limit.
	Truncated
	// Interrupted is a turn that was cancelled, whether or not drover asked.
	Interrupted
	// Errored is a turn that an error cut off.
	Errored
)

// A Report is what an agent's error channel said. It never holds the model's
// prose or a tool's output.
type Report struct {
	// Class is what the agent's structured fields say, if they say anything.
	Class drover.FailureClass
	// Status is the HTTP status, or 0.
	Status int
	Text   string
	// RetryAfter is the delay that the provider asked for, or 0.
	RetryAfter time.Duration
	// Windows are the plan's usage limits as last reported.
	Windows []Window
	// WindowsUnreadable is set when limits were reported in a form that the
	// adapter could not read.
	WindowsUnreadable bool
}

// A Window is one usage limit of a plan.
type Window struct {
	// Name is short, such as "5h" or "weekly". It may be empty.
	Name string
	// Used is 1 when the window is spent.
	Used     float64
	ResetsAt time.Time
	// OneModel is set if it limits the model that was called, and leaves others free.
	OneModel bool
}

// Percent is Used, rounded down.
func (w Window) Percent() int { return int(w.Used*100 + 1e-9) }

// A Reading is what a [Report] means.
type Reading struct {
	Class drover.FailureClass
	// Label is the cause in a few words of ours, such as "overloaded" or
	// "5h usage limit".
	Label  string
	Detail string
	// ResetsAt is when a usage limit lifts, without the safety margin. It is
	// in the future, or zero.
	ResetsAt time.Time
	// Earliest is set if ResetsAt is only a guess. The limit may lift from then on.
	Earliest time.Time
	// OneModel is set if other models of the account are not refused.
	OneModel bool
	// JustReset is set when the limit named a time less than an hour ago.
	JustReset  bool
	RetryAfter time.Duration
	// WindowsUnreadable is carried over from the report.
	WindowsUnreadable bool
}

// Evidence is what an agent's history says about a message that was handed
// over without a receipt.
type Evidence int

const (
	// Unclear proves nothing either way.
	Unclear Evidence = iota
	// Found means that the history has the message.
	Found
	// Absent means that history which can be trusted lacks it.
	Absent
)
