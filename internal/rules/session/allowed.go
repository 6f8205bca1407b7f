package session

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// These tell a way in, such as the page, which commands are worth offering.

// Admits reports whether the session takes messages at all.
func (s State) Admits() bool {
	return admission.Decide(s.standing()).Disposition.Admitted()
}

func (s State) standing() admission.Facts {
	return admission.Facts{SessionClosed: s.Closed, SessionHalted: s.Halted(), SessionPaused: s.Paused() || s.Attached}
}

// CanGiveUp reports whether a resume without a raise lifts the session's halt. It does not while a budget that the
// whole queue shares is spent.
func (s State) CanGiveUp() bool {
	breach := s.Pause.Halt.Breach
	return s.Halted() && (!breach.Found() || breach.Scope == budget.Message || breach.Scope == budget.Task)
}

// Retryable reports whether sending a message's last attempt again could do any good.
func Retryable(last drover.Message) bool {
	badContent := last.Rejection != nil && last.Rejection.Category == drover.CategoryContent
	return !last.Open() && last.Outcome != drover.OutcomeCompleted && last.RetriedAs == "" && !badContent
}
