package schedulerules

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
)

// The reasons for which a schedule needs a person, as the Rule of its events.
const (
	ruleNotAdmitted    = "not_admitted"
	ruleStillQueued    = "still_queued"
	ruleDeadlinePassed = "deadline_passed"
	rulePaused         = "paused"
)

// A Change is a new state, with everything else that must go in the same commit.
type Change struct {
	State
	// Removed is set if the schedule is no more.
	Removed bool
	Events  []drover.Event
	// Try is set by a [Tick] if a run must be sent now. The caller steps the change again with [Answered]
	// or [Refused] before it commits, so that a slot is taken in the same commit as its message.
	Try *Try
}

// An Input is something that happens to a schedule.
type Input interface{ apply(s *step) }

type (
	// Tick is the passing of time. If a run is open, Run is its message as it is now.
	Tick struct{ Run drover.Message }
	// Answered is admission's answer to a try.
	Answered struct{ Message drover.Message }
	// Refused is a try that left no message, and the sentence that says why.
	Refused struct{ Cause string }
	// Retried has the latest retry of the message that [State.Failed] names.
	Retried struct{ Message drover.Message }
	// Pause is a person's request to start no more runs.
	Pause struct{}
	// Resume is a person's request to lift a pause.
	Resume struct{}
	// Remove is a person's request to delete the schedule.
	Remove struct{}
)

type step struct {
	Change
	cadence
	now time.Time
}

// Step applies one more input to a change. It does no I/O.
func (c Change) Step(input Input, now time.Time) Change {
	s := &step{Change: c, now: now}
	s.Try, s.Events, s.Runs = nil, slices.Clone(c.Events), slices.Clone(c.Runs)
	var err error
	if s.cadence, err = c.Timing.cadence(); err != nil {
		// This happens only if the system has lost the time zone's data, and then no slot can be worked
		// out.
		s.cadence = cadence{zone: time.UTC}
	}
	input.apply(s)
	if err != nil && !s.Paused && !s.Removed {
		s.pauseAndTell(fmt.Sprintf("Schedule %s is paused, since %v.", s.Name, err))
	}
	return s.Change
}

func (Remove) apply(s *step) { s.Removed = true }

func (Pause) apply(s *step) { s.pause() }

func (Resume) apply(s *step) {
	if !s.Paused {
		return
	}
	s.Paused, s.Reason, s.Failures = false, "", 0
	switch {
	case !s.Timing.once():
		s.miss(s.take(), missedPaused)
	case s.Next.IsZero() && s.Open() == "":
		// A slot of its own gives the new run a new id and a new deadline.
		if s.Next = s.now; !s.Next.After(s.Last) {
			s.Next = s.Last.Add(time.Second)
		}
	}
}

func (s *step) pause() {
	s.Paused, s.Try = true, nil
	if s.Current.TryAt != nil {
		s.dropCurrent(missedPaused)
	}
}

func (s *step) pauseAndTell(reason string) {
	s.pause()
	s.Reason = reason
	s.tell(rulePaused, reason)
}

func (s *step) tell(rule, sentence string) {
	s.Events = append(s.Events, drover.Event{
		Time: s.now, Type: drover.EventSchedule, Schedule: s.Name, Actor: s.Actor(), Rule: rule, Text: sentence,
	})
}

// Actor is the sender of the schedule's runs.
func (s State) Actor() drover.Actor { return drover.Actor("schedule:" + s.Name) }

func (s *step) when(t time.Time) string { return t.In(s.zone).Format("Mon 2006-01-02 15:04 MST") }
