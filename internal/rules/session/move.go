package session

import (
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// inheritPrompt comes before the prompt of work that another agent began.
const inheritPrompt = "Another agent began this task and was cut off. What it did is in this folder, perhaps in the latest commits. " +
	"Look at that first, and carry on from there rather than beginning again. The task:\n\n"

// CheckMove says why a message cannot go to another agent now. The whole session moves with the message,
// so no other work of the session may be under way.
func (s State) CheckMove(id drover.MessageID) error {
	front := s.Front()
	switch {
	case s.Role.Review != "":
		return fmt.Errorf("session %s works for a review, whose settings choose its agent", s.Name)
	case s.Attached:
		return fmt.Errorf("session %s is open in its agent's own interface; leave that first", s.Name)
	case s.Work.Phase != "" && s.Work.Phase != Waiting:
		return fmt.Errorf("message %s is running in session %s; wait for it, or use `drover cancel %[1]s` first", front.ID, s.Name)
	case (s.Open(id) != nil || s.Work.Phase == Waiting) && front.ID != id:
		return fmt.Errorf("message %s is first in session %s; move that one, and those behind it go along", front.ID, s.Name)
	case s.Open(id) != nil && front.Awaits:
		return fmt.Errorf("message %s waits for %s and not for its agent; use `drover cancel %[1]s` first", id, front.After)
	}
	return nil
}

func (in Move) apply(s *step) {
	if old := s.Open(in.From); old != nil {
		old = s.edit(old)
		old.RetriedAs = in.To
		moved := Result{
			Outcome: drover.OutcomeSuperseded, StopReason: drover.StopOther, Failure: old.Failure,
			Detail: fmt.Sprintf("Message %s took its place, with agent %s.", in.To, in.Agent),
		}
		if s.Work.Phase == Waiting {
			s.finish(moved)
		} else {
			s.dequeue(old)
			s.reject(old, rejection.Cause{Kind: drover.RejectedCancelled})
			s.settle(old, moved)
		}
	}
	s.endAgent()
	s.Agent, s.Model, s.Payer, s.LoginDir = in.Agent, "", "", ""
	s.Conversation, s.Established, s.Doubt, s.LeftOff = "", false, "", Pause{}
	if s.Need != nil {
		s.Need = new(s.Need.Afresh())
		s.Need.Agent, s.Need.Finder = in.Agent, ""
	}
	s.CostBefore = s.Spent.CostMicroUSD
	for _, message := range s.Queue {
		message = s.edit(message)
		message.Agent, message.Model = in.Agent, ""
	}
}
