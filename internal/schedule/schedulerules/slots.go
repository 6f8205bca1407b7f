package schedulerules

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
)

// Why a slot had no run.
const (
	missedAsleep   = "The machine slept, or the daemon was not running."
	missedOverlap  = "The run before was still open."
	missedReplaced = "It was turned away until the next slot took its place."
	missedDeadline = "Its deadline passed before it could start."
	missedPaused   = "The schedule was paused."
)

func (in Tick) apply(s *step) {
	if s.Open() != "" {
		s.observe(in.Run)
	}
	if s.Paused || s.Removed {
		return
	}
	switch due := s.take(); {
	case due.count == 0:
	case s.Open() != "":
		s.miss(due, missedOverlap)
		s.reportStuck(in.Run)
	default:
		s.begin(due)
	}
	if s.tryDue(s.now) {
		s.try()
	}
}

// take moves the schedule past the slots that have come, and returns them.
func (s *step) take() (due stretch) {
	if s.after == nil {
		return due
	}
	if due, s.Next = s.upTo(s.Next, s.now); due.count > 0 {
		s.Last = due.last
	}
	return due
}

// begin gives the latest due slot a run. If an earlier run is still being turned away, the new one
// inherits its count of tries. Otherwise frequent slots would reset the count, and hide the fault for
// ever.
func (s *step) begin(due stretch) {
	run := Run{ScheduleRun: drover.ScheduleRun{TryAt: new(s.now)}}
	if s.Current.TryAt != nil {
		run = s.Current
		run.Replaces++
		s.dropCurrent(missedReplaced)
	}
	due.count--
	s.miss(due, missedAsleep)
	run.Slot, run.Replaces = due.last, run.Replaces+due.count
	s.Current = run
}

func (s *step) reportStuck(message drover.Message) {
	if message.Wait == nil || s.Current.Reported {
		return
	}
	s.Current.Reported = true
	s.tell(ruleStillQueued, fmt.Sprintf(
		"The run of schedule %s for %s still waits (%s), and later slots are missed until it ends; see `drover show %s`.",
		s.Name, s.when(s.Current.Slot), message.Wait.Label, message.ID))
}

func (s *step) dropCurrent(why string) {
	s.miss(stretch{first: s.Current.Slot, count: 1}, why)
	s.Current = Run{}
}

func (s *step) miss(slots stretch, why string) {
	switch {
	case slots.count == 0:
	case s.Work.Issues != "" && why == missedAsleep: // The next run takes all that those would have.
	case len(s.Runs) > 0 && s.Runs[0].Missed > 0 && s.Runs[0].Detail == why && !s.currentFollows(s.Runs[0], slots):
		s.Runs[0].Missed += slots.count
	default:
		s.record(drover.ScheduleRun{Slot: slots.first, Missed: slots.count, Detail: why})
	}
}

// currentFollows reports whether the current run lies between a record and some slots.
func (s *step) currentFollows(record drover.ScheduleRun, slots stretch) bool {
	return s.Current.Slot.After(record.Slot) && s.Current.Slot.Before(slots.first)
}

// record adds a run to the history. It sorts by slot, since a run ends later than the slots that it held
// up.
func (s *step) record(run drover.ScheduleRun) {
	s.Runs = append(s.Runs, run)
	slices.SortStableFunc(s.Runs, func(a, b drover.ScheduleRun) int { return b.Slot.Compare(a.Slot) })
	s.Runs = s.Runs[:min(len(s.Runs), runsKept)]
}
