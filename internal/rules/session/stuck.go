package session

import (
	"time"

	"github.com/drover-sh/drover"
)

// Stuck is a run of failures with no tool call between them. A person sees it as
// one wait, however many continues it takes.
type Stuck struct {
	Since time.Time `json:"since"`
	// ToolCalls is the task's count at Since.
	ToolCalls int64 `json:"toolCalls,omitempty"`
}

func (t Task) stuckAfter(failure *drover.Failure, now time.Time) Stuck {
	switch {
	case failure.Class == drover.FailureUsageLimit && failure.ResetsAt != nil:
		return Stuck{} // That is a wait of its own, and what follows the reset is another.
	case t.Stuck.Since.IsZero() || t.Stuck.ToolCalls != t.Spent.ToolCalls:
		return Stuck{Since: now, ToolCalls: t.Spent.ToolCalls}
	}
	return t.Stuck
}
