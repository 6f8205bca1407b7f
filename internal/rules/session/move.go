package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"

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
	s.record(drover.Event{Type: drover.EventNotice, Message: cmp.Or(s.Work.Root, in.From), Text: fmt.Sprintf("The work moves from %s to %s.", s.Agent, in.Agent)})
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
	s.Agent, s.Model, s.Payer, s.LoginDir, s.Handoff = in.Agent, "", "", "", in.Handoff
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

// planBytes is how much of an agent's plans is kept for the next.
const planBytes = 4 << 10

func (in Planned) apply(s *step) {
	if s.Work.Phase == Running && !strings.HasSuffix(s.Plan, in.Text) {
		plans := strings.TrimSpace(s.Plan + "\n" + text.Head(in.Text, planBytes))
		s.Plan = text.Last(plans, planBytes)
	}
}

// Stalls reports whether the work that is first in line should go to a fallback: its account needs a person,
// or its wait will outlast FallbackAfter or its deadline.
func (s State) Stalls(world World) bool {
	claim, waits := s.wish()
	if !waits || s.Work.Yielded || len(world.Fallbacks) == 0 {
		return false
	}
	hold := world.Holds.On(s.NextModel())
	until, since := claim.Due, world.Now
	if hold.Until.After(until) {
		until = hold.Until
	}
	if stuck := s.Work.Stuck.Since; !stuck.IsZero() && !s.Work.Wait.Free {
		since = stuck // A limit that names no reset is a series of short waits.
	}
	deadline := s.Front().Deadline
	return hold.NeedsPerson() || until.After(world.Now) && (until.Sub(since) > world.FallbackAfter || deadline != nil && !until.Before(*deadline))
}

// mayMove reports whether a fallback is free to take failed work over. That counts as a continue.
func (s *step) mayMove() bool {
	return len(s.world.Fallbacks) > 0 && s.world.Policy.Forbids(s.Continues+1, s.Work.head().ID) == ""
}

// keepForMove has work wait whose agent is not signed in, if a fallback is free.
func (s *step) keepForMove(cause rejection.Cause) bool {
	switch {
	case !s.mayMove():
		return false
	case s.Work.Continue != nil:
		s.reject(s.Work.Continue, cause)
		s.recover(recovery.Reading{Class: drover.FailureAuth, Label: "not signed in", Detail: cause.Detail}, drover.StopOther)
	case len(s.Work.Lineage) == 1:
		message := s.edit(s.Work.head())
		s.Work = Work{}
		s.enqueue(message, true)
	default:
		return false
	}
	return true
}

// Carried returns what a message's work has spent, for the message that takes it to another agent. It is nil if
// the work has ended or has not begun.
func (s State) Carried(old *Message) *Progress {
	switch {
	case old.Root == s.Work.Root:
		return &Progress{Spent: s.Work.Spent}
	case old.Open() && old.TakesUp != nil:
		return &Progress{Spent: old.TakesUp.Spent}
	}
	return nil
}

// whoDidWhat is a sentence for the outcome of work that has moved.
func (m Message) whoDidWhat() string {
	if len(m.MovedFrom) == 0 {
		return ""
	}
	before := strings.Join(m.MovedFrom, " and then ")
	switch {
	case !m.Inherits:
		return fmt.Sprintf("It moved from %s to %s before any work was done.", before, m.Agent)
	case m.BeganAt != "":
		return fmt.Sprintf("The work up to commit %.10s is by %s, and the rest is by %s.", m.BeganAt, before, m.Agent)
	}
	return fmt.Sprintf("The work was begun by %s, and taken over by %s.", before, m.Agent)
}
