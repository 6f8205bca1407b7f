package session

import "github.com/drover-sh/drover"

// Restored is the first input in a store that was restored from a backup. The original store was used
// after the backup, so any open message may have run since, even a queued one.
type Restored struct{}

func (Restored) apply(s *step) {
	if !s.Busy() {
		return
	}
	r := Result{
		Outcome: drover.OutcomeUnknown, StopReason: drover.StopUnknown,
		Detail: "It was open in the backup that was restored, and may have run since; look at its folder, " +
			"then use `drover retry {message}` to send it again or `drover resume {session}` to go on without it.",
	}
	// Each queued message becomes the work in turn, so that it ends by the same path as any work.
	earlier := s.Pause
	for s.Busy() {
		if s.Work.Phase == "" {
			next := s.Queue[0]
			s.dequeue(next)
			s.Work = Work{Phase: Starting, Root: next.Root, Lineage: []*Message{next}}
		}
		if s.Work.attempt().DispatchState == drover.DispatchPending {
			s.setDispatch(drover.DispatchUnknown)
		}
		s.withdrawAsks()
		s.settleContinue(r)
		s.conclude(r)
	}
	if earlier.Outcome == drover.OutcomeHalted {
		s.Pause = earlier // Only a resume lifts a halt.
	}
	// No history can prove that a message never ran, since the original may have sent it under another id.
	s.Doubt = ""
}
