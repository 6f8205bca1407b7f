package schedulerules

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
)

func (in Answered) apply(s *step) {
	s.Current.Tries++
	s.Current.TryAt, s.Current.Detail = nil, ""
	s.observe(in.Message)
}

func (in Retried) apply(s *step) {
	if failed := s.Failed(); failed != "" && failed != in.Message.ID && in.Message.Disposition.Admitted() {
		s.Current, s.Runs, s.Paused, s.Reason = Run{ScheduleRun: s.Runs[0]}, s.Runs[1:], false, ""
		s.Current.Outcome, s.Current.Detail = "", ""
		s.observe(in.Message)
	}
}

func (in Refused) apply(s *step) {
	s.Current.Tries++
	s.Current.Message, s.Current.Session = "", ""
	s.turnedAway(in.Cause)
}

// observe updates the current run from its message. It checks the disposition each time, since a queued
// message can still be turned away when its turn comes.
func (s *step) observe(message drover.Message) {
	s.Current.Message, s.Current.Session = message.ID, message.Session
	switch {
	case !message.Disposition.Admitted():
		s.turnedAway(string(message.Reason))
	case !message.Open():
		s.finish(message)
	}
}

func (s *step) turnedAway(cause string) {
	if s.Current.Tries < maxTries {
		s.Current.TryAt, s.Current.Detail = new(s.now.Add(retryDelay)), cause
		if s.Paused {
			s.dropCurrent(missedPaused)
		}
		return
	}
	run := s.end(drover.OutcomeNotAdmitted, cause)
	s.giveUp(ruleNotAdmitted, fmt.Sprintf(
		"The run of schedule %s for %s was turned away %d times, and did not start. %s", s.Name, s.when(run.Slot), run.Tries, cause))
}

// giveUp tells a person of a slot that never got its run.
func (s *step) giveUp(rule, sentence string) {
	if s.Timing.once() {
		sentence += " " + s.onceAgain()
		s.Paused, s.Reason = true, sentence
	}
	s.tell(rule, sentence)
}

func (s *step) end(outcome drover.Outcome, detail string) drover.ScheduleRun {
	run := s.Current.ScheduleRun
	run.Outcome, run.Detail, run.TryAt = outcome, detail, nil
	s.Current = Run{}
	s.record(run)
	return run
}

func (s *step) finish(message drover.Message) {
	s.end(message.Outcome, string(cmp.Or(message.StopDetail, message.Reason)))
	switch {
	case message.Outcome == drover.OutcomeCompleted:
		s.Failures, s.Removed = 0, s.Timing.once()
	case endedByPerson(message):
		s.Paused = s.Paused || s.Timing.once()
	case s.Timing.once():
		s.Failures++
		s.pauseAndTell(fmt.Sprintf("The run of schedule %s did not complete (%s); see `drover show %s`. %s", s.Name, message.Outcome, message.ID, s.onceAgain()))
	default:
		if s.Failures++; s.Failures >= maxFailures {
			s.pauseAndTell(fmt.Sprintf(
				"Schedule %s is paused, since %d runs in a row failed; see why with `drover show %s`, then use `drover schedule resume %[1]s`.",
				s.Name, s.Failures, message.ID))
		}
	}
}

func endedByPerson(message drover.Message) bool {
	if message.Outcome == drover.OutcomeRejected && message.Rejection != nil {
		return message.Rejection.Kind == drover.RejectedCancelled || message.Rejection.Kind == drover.RejectedChatClosed
	}
	return message.Outcome == drover.OutcomeStopped || message.Outcome == drover.OutcomeSuperseded
}

func (s *step) onceAgain() string {
	return fmt.Sprintf("`drover schedule resume %s` runs it now, and `drover schedule remove %[1]s` forgets it.", s.Name)
}
