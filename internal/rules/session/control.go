package session

import (
	"cmp"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

func (in Stop) apply(s *step) {
	s.rejectQueue(rejection.Cause{Kind: drover.RejectedCancelled})
	s.stopWork(Cut{Kind: CutStopped, Detail: cmp.Or(in.Detail, "A person stopped it.")})
}

func (Close) apply(s *step) {
	if s.Closed {
		return
	}
	s.Closed, s.Pause = true, Pause{}
	s.rejectQueue(rejection.Cause{Kind: drover.RejectedChatClosed})
	s.stopWork(Cut{Kind: CutClosed, Detail: "Its session was closed."})
	s.record(drover.Event{Type: drover.EventClosed, Actor: s.world.Actor})
}

func (in Cancel) apply(s *step) {
	message := s.Open(in.ID)
	if slices.Contains(s.Queue, message) {
		s.withdraw(message, rejection.Cause{Kind: drover.RejectedCancelled})
	} else if message != nil {
		s.stopWork(Cut{Kind: CutStopped, Detail: "A person cancelled it."})
	}
}

func (ContinuesOff) apply(s *step) {
	if s.Work.Phase == Waiting && !s.Work.Wait.Free {
		s.giveUp(s.world.Policy.Forbids(s.Continues, s.Work.head().ID))
	}
	s.Continues = 0
}

func (in ClockSetBack) apply(s *step) {
	if s.Work.Phase == Waiting {
		s.Work.Wait.Until = s.Work.Wait.Until.Add(-in.By)
	}
}

func (s *step) rejectQueue(cause rejection.Cause) {
	for _, message := range slices.Clone(s.Queue) {
		s.withdraw(message, cause)
	}
}

// withdraw ends a queued message as rejected.
func (s *step) withdraw(message *Message, cause rejection.Cause) {
	s.dequeue(message)
	s.reject(message, cause)
	s.settle(message, Result{Outcome: drover.OutcomeRejected})
}

// stopWork ends the work and the process. A running turn is interrupted first,
// so that the agent can save its history.
func (s *step) stopWork(cut Cut) {
	s.endWork(cut)
	if s.Work.Phase != Running {
		s.endAgent()
	}
}

// endWork ends the work for good. A running turn gets its outcome
// later, when it is over.
func (s *step) endWork(cut Cut) {
	switch s.Work.Phase {
	case Running:
		switch earlier := s.Work.Cut.Kind; {
		case earlier == CutHalted:
			// Only a resume lifts a halt.
			s.Work.Cut.Yields = false
		case cut.Kind == CutInterrupted && earlier.final():
			// An interrupt keeps the process alive, so it must not replace an earlier stop that ends the
			// process.
		default:
			s.interrupt(cut)
		}
	case Starting:
		if s.FolderOp != NoFolderOp {
			s.cutFolderOp(cut)
			return
		}
		kind := drover.RejectedCancelled
		if cut.Kind == CutClosed {
			kind = drover.RejectedChatClosed
		}
		s.reject(s.Work.attempt(), rejection.Cause{Kind: kind})
		s.finishCut(cut)
	case Checking:
		s.endAgent()
		s.finishCut(cut)
	case Waiting:
		s.finishCut(cut)
	case Verifying:
		s.cutFolderOp(cut)
	case Committing:
		if s.Worktree != nil { // Only a worktree's commit can wait for a remote, so no other is cut short.
			s.cutFolderOp(cut)
		}
	}
}

func (s *step) interrupt(cut Cut) {
	if s.Work.Cut.Kind == "" {
		s.do(Interrupt{})
	}
	s.Work.Cut = cut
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
