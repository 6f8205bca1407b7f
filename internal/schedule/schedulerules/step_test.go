package schedulerules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/sys/assert"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A story is a schedule whose clock, admission and runs the test plays by hand.
type story struct {
	failer
	schedulerules.Change
	now time.Time
	// answer is what admission says, and run is the latest message.
	answer drover.Disposition
	run    drover.Message
	tries  []schedulerules.Try
}

func newStory(t failer, r request, now string) *story {
	t.Helper()
	r.Name = "n"
	s := &story{failer: t, now: instant(now), answer: drover.DispositionRun}
	var err error
	if s.State, err = schedulerules.New(r, s.now); err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

func (s *story) do(input schedulerules.Input) { s.Change = s.Step(input, s.now) }

// jump moves the clock at once, as a sleep does.
func (s *story) jump(d time.Duration) {
	s.now = s.now.Add(d)
	if s.do(schedulerules.Tick{Run: s.run}); s.Try == nil {
		return
	}
	s.tries = append(s.tries, *s.Try)
	if s.answer == drover.DispositionError {
		s.do(schedulerules.Refused{Cause: "No room."})
		return
	}
	s.run = drover.Message{ID: s.Try.ID, Disposition: s.answer}
	if s.answer == drover.DispositionQueued {
		s.run.Wait = &drover.Wait{Label: "no free slot"}
	} else if !s.answer.Admitted() {
		s.run.Outcome, s.run.Reason = drover.OutcomeNotAdmitted, "No."
	}
	s.do(schedulerules.Answered{Message: s.run})
}

// pass moves the clock, and wakes the schedule whenever it asks.
func (s *story) pass(d time.Duration) {
	end := s.now.Add(d)
	for wake := s.Wake(s.now); !wake.IsZero() && !wake.After(end); wake = s.Wake(s.now) {
		s.jump(wake.Sub(s.now))
	}
	s.now = end
}

func (s *story) ends(outcome drover.Outcome) {
	s.run.Outcome, s.run.Wait = outcome, nil
	s.jump(0)
}

// told checks the rules of the events since it was last called.
func (s *story) told(want ...string) {
	s.Helper()
	var got []string
	for _, event := range s.Events {
		got = append(got, event.Rule)
	}
	s.Events = nil
	assert.Equal(s, want, got)
}

func (s *story) history(want ...string) {
	s.Helper()
	var got []string
	for _, run := range s.Runs {
		what := string(run.Outcome)
		if run.Missed > 0 {
			what = fmt.Sprint(run.Missed, " missed")
		}
		got = append(got, run.Slot.Format("15:04 ")+what)
	}
	assert.Equal(s, want, got)
}

const midnight = "2027-01-05T00:00:00Z"

func TestSleptSlotsBecomeOneLateRun(t *testing.T) {
	s := newStory(t, request{Cron: "@hourly", Deadline: "2h"}, midnight)
	s.jump(8*time.Hour + 20*time.Minute)
	assert.Equal(s, []schedulerules.Try{{
		ID: s.run.ID, Deadline: instant("2027-01-05T10:00:00Z"),
		Note: "[From drover: this scheduled run was due at Tue 2027-01-05 08:00 UTC, and is 20m0s late. It also stands in for 7 missed before it.]",
	}}, s.tries)
	s.ends(drover.OutcomeCompleted)
	s.history("08:00 completed", "01:00 7 missed")
	s.pass(40 * time.Minute)
	assert.Equal(s, schedulerules.Try{ID: s.run.ID, Deadline: instant("2027-01-05T11:00:00Z")}, s.tries[1])
	s.told()
}

func TestARunWhoseDeadlinePassedInSleepIsMissedAloud(t *testing.T) {
	s := newStory(t, request{Cron: "0 2 * * *", Deadline: "07:00"}, midnight)
	s.jump(8 * time.Hour)
	s.told("deadline_passed")
	s.history("02:00 1 missed")
	s.pass(24 * time.Hour)
	assert.Equal(s, []schedulerules.Try{{ID: s.run.ID, Deadline: instant("2027-01-06T07:00:00Z")}}, s.tries)
}

func TestRunsNeverOverlap(t *testing.T) {
	s := newStory(t, request{Every: "1h"}, midnight)
	s.pass(2*time.Hour + time.Minute)
	s.told()
	s.ends(drover.OutcomeCompleted)
	s.answer = drover.DispositionQueued
	s.pass(4 * time.Hour)
	s.told("still_queued")
	s.ends(drover.OutcomeCompleted)
	s.history("04:00 3 missed", "03:00 completed", "02:00 1 missed", "01:00 completed")
	assert.Equal(s, 2, len(s.tries))
}

func TestARunThatIsTurnedAwayIsTriedFiveMoreTimes(t *testing.T) {
	for _, answer := range []drover.Disposition{drover.DispositionIgnore, drover.DispositionBlocked, drover.DispositionError} {
		// Slots that come faster than the tries must not start their count again.
		for every, next := range map[string]string{"1h": "2027-01-05T02:00:00Z", "2m": "2027-01-05T00:08:00Z"} {
			s := newStory(t, request{Every: every}, midnight)
			s.answer = answer
			s.pass(s.Next.Sub(s.now) + 5*time.Minute - time.Second)
			assert.Equal(s, 5, len(s.tries))
			s.told()
			s.pass(time.Second)
			s.told("not_admitted")
			assert.Equal(s, []any{6, drover.OutcomeNotAdmitted, instant(next), false}, []any{len(s.tries), s.Runs[0].Outcome, s.Next, s.Paused})
		}
	}
}

func TestAQueuedRunThatIsBlockedLaterIsTriedAgain(t *testing.T) {
	s := newStory(t, request{At: "1:00"}, midnight)
	s.answer = drover.DispositionQueued
	s.pass(2 * time.Hour)
	s.run.Disposition = drover.DispositionBlocked
	s.ends(drover.OutcomeNotAdmitted)
	s.pass(time.Minute)
	assert.Equal(s, []any{2, s.run.ID}, []any{len(s.tries), s.Open()})
}

func TestThreeFailuresInARowPause(t *testing.T) {
	s := newStory(t, request{Every: "1h"}, midnight)
	for _, outcome := range []drover.Outcome{"failed", "failed", "completed", "halted", "unknown", "stopped", "rejected"} {
		s.told()
		s.pass(time.Hour)
		s.ends(outcome)
	}
	s.told("paused")
	s.pass(150 * time.Minute)
	s.do(schedulerules.Resume{})
	assert.Equal(s, []any{7, 2, 0, ""}, []any{len(s.tries), s.Runs[0].Missed, s.Failures, s.Reason})
	assert.Equal(s, instant("2027-01-05T10:00:00Z"), s.Next)
}

func TestAOneOffIsRemovedOnlyOnceItCompleted(t *testing.T) {
	s := newStory(t, request{At: "1:00"}, midnight)
	s.pass(time.Hour)
	s.ends(drover.OutcomeFailed)
	s.told("paused")
	s.do(schedulerules.Resume{})
	s.pass(time.Minute)
	s.ends(drover.OutcomeStopped)
	s.pass(24 * time.Hour)
	s.told()
	assert.Equal(s, []any{2, true, false}, []any{len(s.tries), s.Paused, s.Removed})
	s.do(schedulerules.Resume{})
	s.pass(0)
	assert.Equal(s, false, s.Removed)
	s.ends(drover.OutcomeCompleted)
	assert.Equal(s, true, s.Removed)
}

func TestAClockThatIsSetBack(t *testing.T) {
	s := newStory(t, request{Cron: "@hourly"}, midnight)
	s.pass(time.Hour)
	s.ends(drover.OutcomeCompleted)
	s.jump(-30 * time.Minute)
	s.pass(time.Hour)
	assert.Equal(s, 1, len(s.tries))

	s.answer = drover.DispositionBlocked
	s.pass(30 * time.Minute)
	s.jump(-time.Hour)
	assert.Equal(s, 3, len(s.tries)) // The next try does not wait for the clock to catch up.
}

func TestAZoneThatIsGonePauses(t *testing.T) {
	s := newStory(t, request{Cron: "@hourly"}, midnight)
	s.Timing.Zone = "Gone/Away"
	s.pass(2 * time.Hour)
	s.told("paused")
	assert.Equal(s, 0, len(s.tries))
}
