package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

func (in OnBranch) apply(s *step) { s.Branch = in.Name }

// A Folder is what a [Look] found.
type Folder struct {
	Branch string
	// Gone is set if it is a worktree that somebody has removed.
	Gone bool
}

// A Sight is a [Look] from when it is asked for until an [Offer] has used it.
type Sight struct {
	// Awaited is set while the session keeps a slot for the turn, and Probes is the held account that it would try.
	Awaited bool
	Probes  string
	Seen    *Folder
}

func (in Looked) apply(s *step) {
	if s.Sight.Awaited {
		s.Sight = Sight{Seen: &in.Folder}
	}
}

// folderSuits reports whether work that has waited may begin in its folder. If that
// takes a look which it has not had, it asks for one.
func (s *step) folderSuits(seen *Folder) bool {
	keepsBranch := s.Branch != "" && s.Role.Review == ""
	// The first turn of a message finds that out as it prepares the worktree.
	mayBeGone := s.Worktree != nil && s.Work.Phase == Waiting && s.Process.State == Ready
	switch {
	case !keepsBranch && !mayBeGone && !s.world.KeyFile:
		return true
	case seen == nil:
		if s.Sight.Awaited = true; s.hold().Placed() {
			s.Sight.Probes = s.world.Account
		}
		s.do(Look{})
		return false
	case seen.Gone:
		s.endAgent() // A start makes it again.
	}
	return !keepsBranch || !s.pauseIfSwitched(seen.Branch)
}

// dropIdleLook frees the slot of a turn that is no longer wanted.
func (s *step) dropIdleLook() {
	if _, wanted := s.wish(); !wanted || s.Work.Yielded {
		s.Sight = Sight{}
	}
}

// pauseIfSwitched keeps work that has waited off a branch that it was not meant for.
func (s *step) pauseIfSwitched(now string) bool {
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
	if s.Pause.SwitchedTo != "" && (s.Open(s.Pause.By) == nil || s.Work.Phase == Committing) {
		s.Pause = Pause{}
	}
}

func (s State) switchWait() *drover.Wait {
	return &drover.Wait{
		Cause: drover.WaitBranchSwitched, Remedy: "drover resume " + s.Name,
		Label: fmt.Sprintf("paused since its folder went from branch %s to %s; switch back, or let it work there", s.Branch, s.Pause.SwitchedTo),
	}
}
