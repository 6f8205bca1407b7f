package session

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/words"
)

// A message waits only for one that was sent before it, and then never jumps the
// queue. That is why no waits can form a cycle.

func (in Preceded) apply(s *step) {
	for _, message := range slices.Clone(s.Queue) {
		if !message.Awaits || message.After != in.ID {
			continue
		}
		if !in.Latest.Open() && in.Latest.Outcome != drover.OutcomeCompleted {
			s.turnAway(message, admission.Decide(admission.Facts{After: &in.Latest}))
		} else {
			s.follow(s.edit(message), in.Latest)
		}
	}
}

// follow has a message come after another, which is open or has completed.
func (s *step) follow(message *Message, before drover.Message) {
	message.After, message.Awaits = before.ID, before.Open()
	if before.Open() || s.Front().ID != message.ID {
		return
	}
	s.Branch = "" // The work before it may have switched, and it is meant to follow.
	if before.Branch != nil && (s.Worktree == nil || s.Worktree.Ref == "") {
		if off := words.OffBranch(before.LeftOut); len(off) > 0 && s.Worktree != nil && s.Worktree.Base == "" {
			message.Warning = fmt.Sprintf("The worktree lacks what %s left out of its branch: %s.", before.ID, words.LeftOut(off))
			s.notice(message.Warning)
		}
		s.base(before.Branch.Head)
		if s.Need != nil && s.Worktree != nil && before.Host != "" {
			s.Need = new(s.Need.On(before.Host)) // Only its clone has that commit.
		}
	}
}

func (m Message) afterWait() *drover.Wait {
	return &drover.Wait{Cause: drover.WaitAfter, Label: fmt.Sprintf("after %s", m.After), Behind: m.After}
}
