package session

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
)

func (in Submit) apply(s *step) {
	message := s.edit(&Message{Message: in.Message, Root: in.Message.ID})
	message.CreatedAt = s.world.Now

	facts := s.facts()
	facts.IfBusy, facts.Fault = in.IfBusy, in.Fault
	facts.OpenMessages = len(s.Queue) + min(len(s.Task.Lineage), 1)
	facts.SessionBusy = s.Busy()
	// A message that is turned away must leave the session as it found it.
	if decision := admission.Decide(facts); !decision.Disposition.Admitted() {
		s.admit(message, decision, in.Excerpt)
		s.recordOutcome(message)
		return
	}

	s.makeWayFor(message, in.IfBusy)
	first := in.IfBusy == drover.IfBusyInterrupt || message.Origin == drover.OriginRetry
	facts = s.facts()
	facts.SessionBusy = s.Task.Phase != "" || len(s.Queue) > 0 && !first
	decision := admission.Decide(facts)
	s.enqueue(message, first)
	s.admit(message, decision, in.Excerpt)
	if decision.Disposition == drover.DispositionRun {
		s.beginTask()
	}
}

// facts are those that hold for any message that wants a turn now.
func (s *step) facts() admission.Facts {
	hold := s.duties.Hold
	return admission.Facts{
		SessionClosed: s.Closed,
		SessionPaused: s.Paused(),
		AccountHeld:   hold.Blocks(s.world.Now) || hold.Placed() && s.world.Probing,
		SlotFree:      s.world.SlotFree && !s.world.ShuttingDown,
	}
}

func (s *step) admit(message *Message, decision admission.Decision, excerpt string) {
	decision.Stamp(&message.Message, s.world.Now)
	s.recordAbout(message, drover.Event{
		Type: drover.EventAdmission, Origin: message.Origin, Text: excerpt,
		Disposition: decision.Disposition, AdmissionReason: decision.Reason,
	})
}

// makeWayFor does what a person's new message means for the work before it.
func (s *step) makeWayFor(message *Message, ifBusy drover.IfBusy) {
	s.Continues = 0
	if s.duties.Hold.NeedsPerson() {
		s.tryAccountNow()
	}
	followsUp := ifBusy == drover.IfBusyFollowUp || ifBusy == drover.IfBusyInterrupt
	if followsUp || message.Origin == drover.OriginRetry {
		s.liftPause()
	}
	switch {
	case followsUp && s.Task.Phase == Waiting:
		message.Supersedes = s.Task.head().ID
		s.finish(result{
			outcome: drover.OutcomeSuperseded, stopReason: drover.StopOther, failure: s.Task.head().Failure,
			detail: fmt.Sprintf("Message %s took the place of its waiting continue.", message.ID),
		})
	case ifBusy == drover.IfBusyInterrupt:
		s.endTask(Cut{Kind: CutInterrupted, Detail: fmt.Sprintf("Message %s interrupted it.", message.ID)})
	}
}

func (s *step) enqueue(message *Message, first bool) {
	switch {
	case len(s.Queue) == 0:
		s.Queue = []*Message{message}
	case first:
		message.Position = s.Queue[0].Position - 1
		s.Queue = slices.Concat([]*Message{message}, s.Queue)
	default:
		message.Position = s.Queue[len(s.Queue)-1].Position + 1
		s.Queue = append(slices.Clip(s.Queue), message)
	}
}

// Waiting work is admitted again when its turn comes, since the world has moved.
func (Offer) apply(s *step) {
	claim, wanted := s.Claim()
	if !wanted || claim.Due.After(s.world.Now) {
		return
	}
	if admission.Decide(s.facts()).Disposition != drover.DispositionRun {
		return
	}
	if s.Task.Phase == Waiting {
		s.beginContinue()
	} else {
		s.beginTask()
	}
}

func (s *step) beginTask() {
	message := s.Queue[0]
	s.Queue = s.Queue[1:]
	s.Task = Task{Root: message.ID, Lineage: []*Message{message}}
	s.Continues = 0
	s.beginTurn()
}

func (s *step) beginTurn() {
	s.Task.Phase, s.Task.Cut = Starting, Cut{}
	s.Task.Account, s.Task.Probe = s.world.Account, s.duties.Hold.Placed()
}

// derive makes an automatic continue or retry of the task. Its caller has the
// slot, so it runs ahead of the queue.
func (s *step) derive(origin drover.Origin) *Message {
	head := s.Task.head()
	message := s.edit(&Message{
		Message: drover.Message{
			ID: s.world.NewID(), Session: s.Name, Origin: origin, Agent: s.Agent, Dir: s.Dir,
			Model: head.Model, Title: head.Title, CreatedAt: s.world.Now,
		},
		Root:     s.Task.Root,
		Position: head.Position + 1,
	})
	s.admit(message, admission.Decision{Disposition: drover.DispositionRun}, "")
	return message
}
