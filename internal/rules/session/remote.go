package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

func (in Reaching) apply(s *step) {
	if s.Reach = in.Doing; in.Doing != "" {
		s.notice("Still " + in.Doing + ".")
	}
}

// yieldSlot takes the slot from a turn that is yet to begin, and waits for something
// outside this machine. The turn claims one again when that wait is over.
func (s *step) yieldSlot() {
	if s.Chore == NoChore && s.Process.State != Launching && !s.Sight.Awaited {
		s.Reach = ""
	}
	s.Task.Yielded = (s.Task.Phase == Starting || s.Task.Phase == Checking) && (s.Task.Yielded || s.Reach != "")
}

// regainSlot does not mind a person who has attached, since they wait for this very turn.
func (s *step) regainSlot() {
	if facts := s.facts(s.Front()); facts.SlotFree && !facts.AccountHeld {
		s.Task.Yielded, s.Task.Probe = false, s.hold().Placed()
	}
}

func (s State) reachWait() *drover.Wait {
	front := s.Front()
	wait := &drover.Wait{Cause: drover.WaitRemote, Label: s.Reach}
	// A cancel of a message that was moved would reach the one that took its place.
	if !s.Task.Cut.Kind.final() && front.RetriedAs == "" {
		wait.Remedy = fmt.Sprintf("drover cancel %s", front.ID)
	}
	return wait
}
