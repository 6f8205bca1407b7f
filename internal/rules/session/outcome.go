package session

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// A Result is an outcome with its reasons.
type Result struct {
	Outcome    drover.Outcome    `json:"outcome"`
	StopReason drover.StopReason `json:"stopReason"`
	Detail     string            `json:"detail,omitempty"`
	Failure    *drover.Failure   `json:"failure,omitempty"`
	// Rule names the guard behind a halt. Label is the cause of a failure in a few words.
	Rule  string `json:"rule,omitempty"`
	Label string `json:"label,omitempty"`
}

// settle writes a message's outcome. Its caller also takes the message out of
// the queue or the work, which is why no outcome is written twice.
func (s *step) settle(message *Message, r Result) {
	message = s.edit(message)
	message.Outcome, message.Failure, message.EndedAt = r.Outcome, r.Failure, new(s.world.Now)
	if r.Outcome != drover.OutcomeRejected {
		message.StopReasonID = new(r.StopReason)
		message.StopReason = drover.OptionalText(r.StopReason.Caption())
		message.StopDetail = drover.OptionalText(rejection.Address(r.Detail, message.Root, s.Name))
	}
	if message.DispatchState == drover.DispatchUnknown {
		s.Doubt = message.ID
	}
	s.recordOutcome(message, r.Rule)
}

func (s *step) recordOutcome(message *Message, rule string) {
	event := drover.Event{
		Type: drover.EventOutcome, Outcome: message.Outcome, Failure: message.Failure, Usage: new(message.Usage), Rule: rule,
		Schedule: message.Schedule, Branch: message.Branch, Changes: message.Changes,
		StopReasonID: message.StopReasonID, StopReason: string(message.StopReason), Text: string(message.StopDetail),
	}
	if message.StopReasonID == nil || message.Outcome == drover.OutcomeNotAdmitted {
		event.Text, event.Rejection = string(message.Reason), message.Rejection
	}
	s.recordAbout(message, event)
}

// settleContinue ends the continue in flight. Its outcome is that of its own
// turn, whatever becomes of the work.
func (s *step) settleContinue(r Result) {
	attempt := s.Work.Continue
	if attempt == nil {
		return
	}
	switch {
	case attempt.DispatchState == drover.DispatchRejected:
		r = Result{Outcome: drover.OutcomeRejected}
	case attempt.DispatchState == drover.DispatchUnknown && r.Outcome != drover.OutcomeStopped && r.Outcome != drover.OutcomeHalted:
		r = Result{Outcome: drover.OutcomeUnknown, StopReason: drover.StopUnknown}
	}
	s.settle(attempt, r)
	s.Work.Continue = nil
}

// finish ends the work, once whatever it did in its folder is committed or saved.
func (s *step) finish(r Result) {
	s.withdrawAsks()
	s.settleContinue(r)
	if s.leavesWork() {
		s.Work.Phase, s.Work.Result, s.Work.Probe, s.Work.Yielded = Committing, r, false, false
		return
	}
	s.conclude(r)
}

// conclude writes the outcome of every message in the work's lineage. The root goes last, so that its
// outcome is the last event about the work.
func (s *step) conclude(r Result) {
	head := s.Work.head()
	if r.Outcome != drover.OutcomeSuperseded {
		r.Detail = strings.TrimSpace(r.Detail + " " + s.Work.Lineage[0].whoDidWhat())
	}
	for _, message := range slices.Backward(s.Work.Lineage) {
		message = s.edit(message)
		message.Text, message.Usage, message.Continues = head.Text, head.Usage, head.Continues
		message.WorkMs, message.Denied, message.Denials = head.WorkMs, head.Denied, head.Denials
		message.Check, message.Branch, message.Changes, message.LeftOut = head.Check, head.Branch, head.Changes, head.LeftOut
		message.Question = head.Question
		if message.SentWith().Review {
			message.Room = s.room()
		}
		if r.Outcome == drover.OutcomeHalted {
			message.Remedy, message.Raise = s.Work.Cut.Halt.Command, s.Work.Cut.Halt.Raise()
		}
		s.settle(message, r)
	}
	pause, pauses := Pause{By: head.ID, Outcome: r.Outcome}, s.endangersQueue(r.Outcome)
	if r.Outcome == drover.OutcomeHalted {
		pause.Halt, pause.Progress = s.Work.Cut.Halt, Progress{Spent: s.Work.Spent, PromptKnown: s.Work.PromptKnown}
	}
	s.Work, s.LastMessage, s.LastTurn = Work{}, head.ID, string(r.Outcome)
	if r.Label != "" {
		s.LastTurn += ": " + r.Label
	}
	if pauses {
		s.Pause = pause
		s.record(drover.Event{Type: drover.EventPaused, Wait: s.pauseWait()})
	}
}

// endangersQueue reports whether the cause of this outcome would probably make the queued messages fail
// too. If so, the session pauses.
func (s *step) endangersQueue(outcome drover.Outcome) bool {
	scheduled, head := s.Work.scheduled(), s.Work.head()
	if s.Closed {
		return false
	}
	switch outcome {
	case drover.OutcomeFailed:
		return !scheduled && !head.Question // The answer must not wait for a resume.
	case drover.OutcomeUnknown:
		return true
	case drover.OutcomeHalted:
		return head.DispatchState != drover.DispatchRejected && (!scheduled || s.Work.Cut.Halt.Rule != deadlineRule)
	case drover.OutcomeRejected:
		return len(s.Queue) > 0 && !scheduled && !s.Work.Cut.Kind.final() && head.Rejection.Category != drover.CategoryContent
	default:
		return false
	}
}

// result is the outcome of work that a person or a guard cut off.
func (cut Cut) result() Result {
	r := Result{Outcome: drover.OutcomeStopped, StopReason: drover.StopOther, Detail: cut.Detail}
	switch cut.Kind {
	case CutClosed:
		r.StopReason = drover.StopSessionClosed
	case CutHalted:
		r.Outcome, r.StopReason, r.Rule = drover.OutcomeHalted, cut.Halt.StopReason, cut.Halt.Rule
	default:
	}
	return r
}

func (s *step) finishCut(cut Cut) {
	r := cut.result()
	if s.Work.head().DispatchState == drover.DispatchRejected && r.Rule != deadlineRule {
		r = Result{Outcome: drover.OutcomeRejected}
	}
	s.Work.Cut = cut
	s.finish(r)
}
