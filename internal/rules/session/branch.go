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

// A Sight tracks a [Look], from when the step asks for it until an [Offer] has used its result.
type Sight struct {
	// Awaited is set while the Look is unanswered, and the session keeps a slot for its turn meanwhile.
	// Probes names the held account that the turn would try, if any.
	Awaited bool
	Probes  string
	Seen    *Folder
}

func (in Looked) apply(s *step) {
	if s.Sight.Awaited {
		s.Sight = Sight{Seen: &in.Folder}
	}
}

// folderSuits reports whether work that has waited may begin in its folder. If it needs a [Look] to decide
// and seen is nil, it asks for one and reports false.
func (s *step) folderSuits(seen *Folder) bool {
	keepsBranch := s.Branch != "" && s.Role.Review == ""
	// Only a continue needs to look. A first turn notices a removed worktree when it prepares the folder.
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

// dropIdleSwitch lifts the pause for a switched branch once the message that caused it is gone. The next
// message checks the branch for itself.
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
