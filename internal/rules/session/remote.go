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

// yieldSlot frees the slot of a turn that has not begun and is waiting for something outside this machine.
// The turn claims a slot again when that wait is over.
func (s *step) yieldSlot() {
	if s.FolderOp == NoFolderOp && s.Process.State != Launching && !s.Sight.Awaited {
		s.Reach = ""
	}
	s.Work.Yielded = (s.Work.Phase == Starting || s.Work.Phase == Checking) && (s.Work.Yielded || s.Reach != "")
}

// regainSlot gives a slot back to a turn that yielded its own. It does so even if a person has attached,
// since they are waiting for this very turn.
func (s *step) regainSlot() {
	if facts := s.facts(s.Front()); facts.SlotFree && !facts.AccountHeld {
		s.Work.Yielded, s.Work.Probe = false, s.hold().Placed()
	}
}

func (s State) reachWait() *drover.Wait {
	front := s.Front()
	wait := &drover.Wait{Cause: drover.WaitRemote, Label: s.Reach}
	// A cancel of a message that was moved would reach the one that took its place.
	if !s.Work.Cut.Kind.final() && front.RetriedAs == "" {
		wait.Remedy = fmt.Sprintf("drover cancel %s", front.ID)
	}
	return wait
}
