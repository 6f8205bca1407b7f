package session

import (
	"slices"

	"github.com/drover-sh/drover"
)

// A result is an outcome with its reasons.
type result struct {
	outcome    drover.Outcome
	stopReason drover.StopReason
	detail     string
	failure    *drover.Failure
	// rule names the guard behind a halt.
	rule string
}

// settle writes a message's outcome. Its caller also takes the message out of
// the queue or the task, which is why no outcome is written twice.
func (s *step) settle(message *Message, r result) {
	message = s.edit(message)
	message.Outcome, message.Failure, message.EndedAt = r.outcome, r.failure, new(s.world.Now)
	if r.outcome != drover.OutcomeRejected {
		message.StopReasonID = new(r.stopReason)
		message.StopReason = drover.OptionalText(r.stopReason.Caption())
		message.StopDetail = drover.OptionalText(r.detail)
	}
	if message.DispatchState == drover.DispatchUnknown {
		s.Doubt = message.ID
	}
	s.recordOutcome(message, r.rule)
}

func (s *step) recordOutcome(message *Message, rule string) {
	event := drover.Event{
		Type: drover.EventOutcome, Outcome: message.Outcome, Failure: message.Failure, Usage: new(message.Usage), Rule: rule,
		Schedule: message.Schedule, Branch: message.Branch,
		StopReasonID: message.StopReasonID, StopReason: string(message.StopReason), Text: string(message.StopDetail),
	}
	if message.StopReasonID == nil || message.Outcome == drover.OutcomeNotAdmitted {
		event.Text, event.Rejection = string(message.Reason), message.Rejection
	}
	s.recordAbout(message, event)
}

// settleContinue ends the continue in flight. Its outcome is that of its own
// turn, whatever becomes of the task.
func (s *step) settleContinue(r result) {
	attempt := s.Task.Continue
	if attempt == nil {
		return
	}
	switch {
	case attempt.DispatchState == drover.DispatchRejected:
		r = result{outcome: drover.OutcomeRejected}
	case attempt.DispatchState == drover.DispatchUnknown && r.outcome != drover.OutcomeStopped && r.outcome != drover.OutcomeHalted:
		r = result{outcome: drover.OutcomeUnknown, stopReason: drover.StopUnknown}
	}
	s.settle(attempt, r)
	s.Task.Continue = nil
}

// finish ends the task. The root's outcome is the last event about it.
func (s *step) finish(r result) {
	s.withdrawAsks()
	s.settleContinue(r)
	head := s.Task.head()
	for _, message := range slices.Backward(s.Task.Lineage) {
		message = s.edit(message)
		message.Text, message.Usage, message.Continues = head.Text, head.Usage, head.Continues
		message.WorkMs, message.Denied, message.Denials = head.WorkMs, head.Denied, head.Denials
		s.settle(message, r)
	}
	pause, pauses := Pause{By: head.ID, Outcome: r.outcome}, s.endangersQueue(r.outcome)
	if r.outcome == drover.OutcomeHalted {
		pause.Halt, pause.Progress = s.Task.Cut.Halt, Progress{Spent: s.Task.Spent, PromptKnown: s.Task.PromptKnown}
	}
	s.Task, s.LastMessage, s.LastTurn = Task{}, head.ID, string(r.outcome)
	if pauses {
		s.Pause = pause
		s.record(drover.Event{Type: drover.EventPaused, Wait: s.pauseWait()})
	}
}

// endangersQueue reports whether what ends the task would likely burn the
// work behind it too.
func (s *step) endangersQueue(outcome drover.Outcome) bool {
	switch outcome {
	case drover.OutcomeFailed:
		return s.Task.Lineage[0].Origin != drover.OriginSchedule // The schedule counts its own failures.
	case drover.OutcomeUnknown:
		return true
	case drover.OutcomeHalted:
		return !s.Closed
	case drover.OutcomeRejected:
		return len(s.Queue) > 0 && s.Task.Lineage[0].Origin != drover.OriginSchedule && !s.Task.Cut.Kind.final() && s.Task.head().Rejection.Category != drover.CategoryContent
	default:
		return false
	}
}

func (s *step) finishCut(cut Cut) {
	r := result{outcome: drover.OutcomeStopped, stopReason: drover.StopOther, detail: cut.Detail}
	switch cut.Kind {
	case CutClosed:
		r.stopReason = drover.StopSessionClosed
	case CutHalted:
		r.outcome, r.stopReason, r.rule = drover.OutcomeHalted, cut.Halt.StopReason, cut.Halt.Rule
	default:
	}
	if s.Task.head().DispatchState == drover.DispatchRejected {
		r = result{outcome: drover.OutcomeRejected}
	}
	s.Task.Cut = cut
	s.finish(r)
}
