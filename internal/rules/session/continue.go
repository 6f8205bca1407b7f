package session

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// recoverFromCut continues a turn that a stall, a death or a shutdown cut off.
func (s *step) recoverFromCut() {
	failure := recovery.Reading{Class: drover.FailureTransient, Detail: s.Work.Cut.Detail}
	if s.Work.firstPending() != nil {
		// The turn was waiting for a person anyway, and their answer must take effect even if continues
		// are off.
		s.continueForFree("approval")
		return
	}
	switch s.Work.Cut.Kind {
	case CutSuspended:
		s.continueForFree("daemon restart")
		return
	case CutParked:
		s.continueForFree("approval")
		return
	case CutOverage:
		// The account's hold does the waiting.
		s.continueForFree("paid overage")
		return
	case CutStalled:
		failure.Label = "stalled"
	case CutDaemonDied:
		failure.Label = "daemon died"
	default:
		failure.Label = "agent exited"
	}
	s.recover(failure, drover.StopOther)
}

// continueForFree continues a turn that drover itself cut off. Nothing failed, so the continue does not
// count towards the limit.
func (s *step) continueForFree(label string) {
	s.settleContinue(Result{Outcome: drover.OutcomeStopped, StopReason: drover.StopOther, Detail: s.Work.Cut.Detail})
	s.wait(Wait{Label: label, Until: s.world.Now, Free: true, StopReason: drover.StopOther})
}

// recover decides between a continue and failing the message.
func (s *step) recover(reading recovery.Reading, stopReason drover.StopReason) {
	s.Work.Unknown = s.Work.unknownAfter(reading, stopReason)
	stretch := recovery.Stretch{Message: s.Work.head().ID, Continues: s.Continues, Compacted: s.Work.Compacted, Unchanged: s.Work.Unknown.Count}
	plan := s.world.Policy.Plan(reading, stretch, s.world.Now, s.world.Chance)

	failure := &drover.Failure{Class: reading.Class, Detail: reading.Detail}
	if !reading.ResetsAt.IsZero() && reading.Earliest.IsZero() {
		failure.ResetsAt = new(reading.ResetsAt)
	}
	s.edit(s.Work.head()).Failure = failure
	s.Work.Stuck = s.Work.stuckAfter(failure, s.world.Now)
	s.settleContinue(Result{Outcome: drover.OutcomeFailed, StopReason: stopReason, Failure: failure, Detail: reading.Detail})
	if reading.WindowsUnreadable && !s.Work.ToldUnreadable {
		s.Work.ToldUnreadable = true
		s.notice("The agent reported its usage limits in a form that drover cannot read.")
	}

	wait := Wait{Label: reading.Label, Until: plan.At, Compact: plan.Compact, StopReason: stopReason}
	if plan.HoldAccount {
		s.holdAccount(account.Hold{Class: reading.Class, Label: reading.Label, Until: plan.At}, reading.OneModel)
		wait.Until = s.world.Now
	}
	// Work that another agent can take over stays open, so that whoever waits for it follows the move.
	moves := plan.HoldAccount && s.mayMove()
	if plan.GiveUp != "" && !moves {
		s.Work.Wait = wait
		s.giveUp(plan.GiveUp)
		return
	}
	s.Continues++
	s.Work.Compacted = s.Work.Compacted || plan.Compact
	s.wait(wait)
}

func (s *step) wait(wait Wait) {
	s.leaveTurn(Waiting)
	s.Work.Wait = wait
	s.LastTurn = wait.Label
	world := s.world
	world.Holds = s.duties.Holds
	s.record(drover.Event{Type: drover.EventWaiting, Failure: s.Work.head().Failure, Wait: s.workWait(world)})
}

// leaveTurn keeps the work open, and gives up its slot.
func (s *step) leaveTurn(next Phase) {
	s.Work.Phase, s.Work.Cut = next, Cut{}
	s.Work.Account, s.Work.Probe = "", false
	s.Work.releaseTickets()
}

// giveUp fails the work with the failure that it would have waited out.
func (s *step) giveUp(advice string) {
	wait, failure := s.Work.Wait, s.Work.head().Failure
	s.finish(Result{
		Outcome: drover.OutcomeFailed, StopReason: wait.StopReason, Failure: failure,
		Detail: sentence(wait.Label, failure.Detail, advice), Label: wait.Label,
	})
}

func (s *step) beginContinue() {
	if breach := s.ledger().Exhausted(); breach.Found() {
		s.halt(s.overBudget(breach))
		return
	}
	if !s.Work.Wait.Free {
		// The settings may have changed during the wait.
		if advice := s.world.Policy.Forbids(s.Continues, s.Work.head().ID); advice != "" {
			s.Continues = max(s.Continues-1, 0)
			s.giveUp(advice)
			return
		}
		head := s.edit(s.Work.head())
		head.Continues++
		head.Failure = nil
	}
	s.Work.Continue = s.derive(cmp.Or(s.Work.Wait.Origin, drover.OriginContinue))
	s.Work.Continue.ContinueOf = s.Work.head().ID
	s.beginTurn()
}

// sentence names a cause and the next step.
func sentence(cause, detail, advice string) string {
	if detail != "" {
		cause += " (" + strings.TrimRight(detail, ".") + ")"
	}
	if cause == "" {
		return advice + "."
	}
	return strings.ToUpper(cause[:1]) + cause[1:] + "; " + advice + "."
}
