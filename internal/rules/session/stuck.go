package session

import (
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// Stuck tracks a series of failures with no tool call between them. A person sees the series as one wait,
// however many continues it takes.
type Stuck struct {
	Since time.Time `json:"since"`
	// ToolCalls is the work's count at Since.
	ToolCalls int64 `json:"toolCalls,omitempty"`
}

func (t Work) stuckAfter(failure *drover.Failure, now time.Time) Stuck {
	switch {
	case failure.Class == drover.FailureUsageLimit && failure.ResetsAt != nil:
		return Stuck{} // A known reset is a wait of its own, and failures after it begin a new series.
	case t.Stuck.Since.IsZero() || t.Stuck.ToolCalls != t.Spent.ToolCalls:
		return Stuck{Since: now, ToolCalls: t.Spent.ToolCalls}
	}
	return t.Stuck
}

// Unknown counts the repeats of one error that drover cannot classify, with no tool call between them.
type Unknown struct {
	// Words is the error's text, without the words that have a digit, such as an id or a time.
	Words     string `json:"words"`
	ToolCalls int64  `json:"toolCalls,omitempty"`
	Count     int    `json:"count"`
}

func (t Work) unknownAfter(failure recovery.Reading, stopReason drover.StopReason) Unknown {
	// An answer that was cut at the token limit has made progress, so it is not a repeat.
	if failure.Class != drover.FailureOther || stopReason == drover.StopMaxTokens {
		return Unknown{}
	}
	words := slices.DeleteFunc(strings.Fields(failure.Detail), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	next := Unknown{Words: strings.Join(words, " "), ToolCalls: t.Spent.ToolCalls, Count: t.Unknown.Count}
	if next != t.Unknown {
		next.Count = 0
	}
	next.Count++
	return next
}
