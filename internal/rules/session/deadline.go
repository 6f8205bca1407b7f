package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

const deadlineRule = "deadline"

// Deadline returns when the session next needs an [Alarm], or zero if it needs none.
func (s State) Deadline() (first time.Time) {
	consider := func(deadline *time.Time) {
		if deadline != nil && (first.IsZero() || deadline.Before(first)) {
			first = *deadline
		}
	}
	for _, ask := range s.Work.Asks {
		if ask.isPending() {
			consider(&ask.Deadline)
		}
	}
	consider(s.workDeadline())
	for _, message := range s.Queue {
		consider(message.Deadline)
	}
	return first
}

// workDeadline returns the deadline of the current work. It is nil once the work is already ending and no
// git remote can delay that.
func (s State) workDeadline() *time.Time {
	if t := s.Work; t.Phase == "" || t.Phase == Committing && s.Worktree == nil || t.Cut.Kind.final() {
		return nil
	}
	return s.Work.head().Deadline
}

// Late reports whether the work's deadline has passed.
func (s State) Late(now time.Time) bool {
	return s.Work.Phase != "" && s.Work.head().Deadline != nil && !s.Work.head().Deadline.After(now)
}

// Overdue reports whether the running turn is past its deadline or a budget. unreported is the working
// time that no [Spent] input has counted yet.
func (s State) Overdue(world World, unreported time.Duration) bool {
	if s.Work.Phase != Running {
		return false
	}
	world.Totals = s.LastTotals
	ledger := s.Ledger(world, s.Work.head().Budget, drover.Budget{}).With(s.Work.Spent)
	for i := range ledger {
		ledger[i].Spent.WorkMs += unreported.Milliseconds()
	}
	return s.Late(world.Now) || !s.AtGate() && ledger.Exhausted().Found()
}

func (Alarm) apply(s *step) {
	passed := func(deadline *time.Time) bool { return deadline != nil && !deadline.After(s.world.Now) }
	for _, message := range slices.Clone(s.Queue) {
		if passed(message.Deadline) {
			s.dequeue(message)
			s.reject(message, rejection.Cause{Kind: drover.RejectedCancelled, Detail: "its deadline passed"})
			s.settle(message, Result{
				Outcome: drover.OutcomeHalted, StopReason: drover.StopBudgetExceeded, Rule: deadlineRule,
				Detail: lateToBegin(message.ID),
			})
		}
	}
	if passed(s.workDeadline()) {
		s.halt(Cut{Kind: CutHalted, Halt: Halt{StopReason: drover.StopBudgetExceeded, Rule: deadlineRule}, Detail: s.lateToEnd()})
	}
	s.expireAsks()
}

func lateToBegin(id drover.MessageID) string {
	return fmt.Sprintf("Its deadline passed before it began; `drover retry %s` sends it again without one.", id)
}

// lateToEnd words a missed deadline. It advises a resume only if the session will be halted.
func (s State) lateToEnd() string {
	switch {
	case s.Work.Phase == Starting && s.Work.Continue == nil:
		return lateToBegin(s.Work.Root)
	case s.Work.scheduled():
		return fmt.Sprintf("Its deadline passed; `drover retry %s` sends it again without one.", s.Work.Root)
	}
	return fmt.Sprintf("Its deadline passed; to go on without one, use `drover resume %s`, then `drover retry %s`.", s.Name, s.Work.Root)
}
