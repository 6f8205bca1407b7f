package session

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

func (Stop) apply(s *step) {
	s.withdrawQueue(drover.RejectedCancelled)
	s.stopTask(Cut{Kind: CutStopped, Detail: "A person stopped it."})
}

func (Close) apply(s *step) {
	if s.Closed {
		return
	}
	s.Closed, s.Pause = true, Pause{}
	s.withdrawQueue(drover.RejectedChatClosed)
	s.stopTask(Cut{Kind: CutClosed, Detail: "Its session was closed."})
	s.record(drover.Event{Type: drover.EventClosed, Actor: s.world.Actor})
}

func (in Cancel) apply(s *step) {
	message := s.Open(in.ID)
	if slices.Contains(s.Queue, message) {
		s.dequeue(message)
		s.withdraw(message, drover.RejectedCancelled)
	} else if message != nil {
		s.stopTask(Cut{Kind: CutStopped, Detail: "A person cancelled it."})
	}
}

func (ContinuesOff) apply(s *step) {
	if s.Task.Phase == Waiting && !s.Task.Wait.Free {
		s.giveUp(s.world.Policy.Forbids(s.Continues, s.Task.head().ID))
	}
	s.Continues = 0
}

func (in ClockSetBack) apply(s *step) {
	if s.Task.Phase == Waiting {
		s.Task.Wait.Until = s.Task.Wait.Until.Add(-in.By)
	}
}

func (s *step) withdrawQueue(kind drover.RejectionKind) {
	queue := s.Queue
	s.Queue = nil
	for _, message := range queue {
		s.withdraw(message, kind)
	}
}

func (s *step) withdraw(message *Message, kind drover.RejectionKind) {
	s.reject(message, rejection.Cause{Kind: kind})
	s.settle(message, Result{Outcome: drover.OutcomeRejected})
}

// stopTask ends the task and the process. A running turn is interrupted first,
// so that the agent can save its history.
func (s *step) stopTask(cut Cut) {
	s.endTask(cut)
	if s.Task.Phase != Running {
		s.endAgent()
	}
}

// endTask ends the task for good. A running turn gets its outcome
// later, when it is over.
func (s *step) endTask(cut Cut) {
	switch s.Task.Phase {
	case Running:
		switch earlier := s.Task.Cut.Kind; {
		case earlier == CutHalted:
			// Only a resume lifts a halt.
			s.Task.Cut.Yields = false
		case cut.Kind == CutInterrupted && earlier.final():
			// An interrupt spares the process, and must not undo a stop that does not.
		default:
			s.interrupt(cut)
		}
	case Starting:
		if s.Chore != NoChore {
			s.cutChore(cut)
			return
		}
		kind := drover.RejectedCancelled
		if cut.Kind == CutClosed {
			kind = drover.RejectedChatClosed
		}
		s.reject(s.Task.attempt(), rejection.Cause{Kind: kind})
		s.finishCut(cut)
	case Checking:
		s.endAgent()
		s.finishCut(cut)
	case Waiting:
		s.finishCut(cut)
	case Verifying:
		s.cutChore(cut)
	case Committing:
		if s.Worktree != nil { // Only there can the saving of work wait for a remote.
			s.cutChore(cut)
		}
	}
}

func (s *step) interrupt(cut Cut) {
	if s.Task.Cut.Kind == "" {
		s.do(Interrupt{})
	}
	s.Task.Cut = cut
}

func (s *step) liftPause() {
	if s.Pause.SwitchedTo != "" {
		s.Branch = ""
	}
	if s.Paused() {
		s.Pause = Pause{}
		s.record(drover.Event{Type: drover.EventResumed, Actor: s.world.Actor})
	}
}
