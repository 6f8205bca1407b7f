package session

import (
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
)

// These inputs pass a conversation between a person and drover.
type (
	// Adopt gives a new session a conversation that was begun elsewhere.
	Adopt struct{ Conversation, LoginDir string }
	// Attach suspends the session while a person uses the agent's own interface. Visit identifies that
	// use, which [State.CheckAttach] must allow.
	Attach struct {
		Visit     string
		Interrupt bool
	}
	// Detach ends a visit whose interface is gone.
	Detach struct {
		Visit string
		// Worked is set if the model answered the person.
		Worked bool
		// MovedTo is the conversation that the person began in place of the session's, if any.
		MovedTo string
	}
)

func (in Adopt) apply(s *step) {
	if s.Conversation == "" && !s.Busy() {
		s.Conversation, s.LoginDir, s.Established = in.Conversation, in.LoginDir, true
		s.noteHandover("Adopted conversation " + in.Conversation + ".")
	}
}

// CheckAttach says why a visit cannot begin or go on.
func (s State) CheckAttach(visit string) error {
	switch {
	case s.Closed:
		return fmt.Errorf("session %s is closed for good; `drover adopt` opens a new one on its conversation", s.Name)
	case s.Role.Review != "":
		return fmt.Errorf("session %s works for review %s, which reads every answer in it; watch with `drover log %[1]s -f`", s.Name, s.Role.Review)
	case s.Attached && s.Visit != visit:
		return fmt.Errorf("session %s is attached already; leave the agent's interface in that terminal first", s.Name)
	case !s.Established && !s.live():
		return errors.New("the session has no conversation yet, since no message has reached its agent; see `drover status " + s.Name + "`")
	}
	return nil
}

// Free reports whether the person's interface may start.
func (s State) Free() bool { return s.Attached && !s.live() && s.Process.State == Absent }

// live reports whether the work is under way, with its agent or in its folder.
func (s State) live() bool { return s.Work.Phase != "" && s.Work.Phase != Waiting }

func (in Attach) apply(s *step) {
	if s.CheckAttach(in.Visit) != nil {
		return
	}
	if !s.Attached {
		s.Attached, s.Visit = true, in.Visit
		s.noteHandover("Attached: the queue and the continues wait until the person leaves.")
	}
	s.yieldToPerson()
	if in.Interrupt && s.live() && s.Work.Cut.Kind != CutParked {
		s.endWork(Cut{Kind: CutInterrupted, Detail: "A person interrupted it, to attach."})
	}
}

// yieldToPerson ends the agent of an attached session once its turn is over. It also ends one that waits
// for an approval, since the person would otherwise wait for the agent and the agent for them.
func (s *step) yieldToPerson() {
	switch {
	case !s.Attached:
	case s.AtGate():
		s.Work.Cut = Cut{Kind: CutParked, Detail: "A person attached while it waited for an approval."}
		s.endAgent()
	case !s.live():
		s.endAgent()
	}
}

func (in Detach) apply(s *step) {
	if !s.Attached || s.Visit != in.Visit {
		return
	}
	s.Attached, s.Visit = false, ""
	byHand := in.Worked || in.MovedTo != ""
	if byHand {
		s.noteHandover("Detached, after turns by hand that this log lacks.")
	} else {
		s.noteHandover("Detached.")
	}
	if s.Closed || s.live() {
		return
	}
	if in.MovedTo != "" {
		// Doubt is cleared, since the new history cannot tell whether a message reached the old
		// conversation.
		s.Conversation, s.Established, s.Doubt = in.MovedTo, true, ""
		s.notice("The session goes on in conversation " + in.MovedTo + ", which the person began.")
	}
	if byHand {
		s.followUpByHand()
	}
}

// followUpByHand treats the turns that a person took by hand like a follow-up: they replace a waiting
// continue and lift a pause.
func (s *step) followUpByHand() {
	s.Continues, s.LeftOff = 0, Pause{}
	if s.Work.Phase == Waiting {
		s.finish(Result{
			Outcome: drover.OutcomeSuperseded, StopReason: drover.StopOther, Failure: s.Work.head().Failure,
			Detail: "A person carried the work on by hand.",
		})
	}
	if !s.Halted() {
		s.liftPause()
	}
}

func (s *step) noteHandover(sentence string) {
	s.record(drover.Event{Type: drover.EventNotice, Text: sentence, Actor: s.world.Actor})
}

func (s State) attachedWait() *drover.Wait {
	return &drover.Wait{Cause: drover.WaitAttached, Label: "open in the agent's own interface"}
}
