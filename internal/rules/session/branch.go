package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

func (in OnBranch) apply(s *step) { s.Branch = in.Name }

// pauseIfSwitched keeps work that has waited off a branch that it was not meant for.
func (s *step) pauseIfSwitched() bool {
	if s.Branch == "" || s.Role.Review != "" {
		return false
	}
	now := s.world.Branch()
	if now == "" || now == s.Branch {
		return false
	}
	front := s.Front()
	s.Pause = Pause{By: front.ID, SwitchedTo: now}
	s.record(drover.Event{Type: drover.EventPaused, Message: front.Root, Wait: s.pauseWait()})
	return true
}

// dropIdleSwitch lifts that pause once its message is gone. The next looks for itself.
func (s *step) dropIdleSwitch() {
	if s.Pause.SwitchedTo != "" && (s.Open(s.Pause.By) == nil || s.Task.Phase == Committing) {
		s.Pause = Pause{}
	}
}

func (s State) switchWait() *drover.Wait {
	return &drover.Wait{
		Cause: drover.WaitBranchSwitched, Remedy: "drover resume " + s.Name,
		Label: fmt.Sprintf("paused since its folder went from branch %s to %s; switch back, or let it work there", s.Branch, s.Pause.SwitchedTo),
	}
}
