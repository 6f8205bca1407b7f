package schedulerules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/moment"
)

// New checks a request's timing, and returns the new schedule. The caller fills in Key, Digest and Work.
func New(request drover.ScheduleRequest, now time.Time) (State, error) {
	if err := checkForm(request); err != nil {
		return State{}, err
	}
	s := State{
		Name: request.Name, Deadline: request.Deadline, CreatedAt: now,
		Timing: Timing{Cron: request.Cron, Every: request.Every, Zone: cmp.Or(request.Zone, "UTC")},
	}
	c, err := s.Timing.cadence()
	if err != nil {
		return State{}, err
	}
	if s.Timing.once() {
		at, err := moment.Parse(request.At, now.In(c.zone))
		if err != nil {
			return State{}, fmt.Errorf("--at %w", err)
		}
		s.Timing.At, s.Next = at.UTC(), at.UTC()
	} else if s.Next = c.after(now.Truncate(time.Second)); s.Next.IsZero() {
		return State{}, fmt.Errorf("the cron expression %.80q never fires; check that its months have its days", request.Cron)
	}
	return s, s.checkDeadline(c)
}

func checkForm(request drover.ScheduleRequest) error {
	timings := slices.DeleteFunc([]string{request.Cron, request.Every, request.At}, func(timing string) bool { return timing == "" })
	switch {
	case len(timings) != 1:
		return errors.New("a schedule needs exactly one of --cron, --every and --at")
	case request.Request.ID != "":
		return errors.New("each run of a schedule gets an id of its own; leave out --id")
	case len(request.Request.Predecessors())+len(request.Request.AfterTasks) > 0:
		return errors.New("a schedule waits for the clock, and not for a message; leave out --after, or use `drover send --after`")
	case !request.Request.Deadline.IsZero():
		return errors.New("each run of a schedule has a deadline of its own; give the deadline beside the request, as a text such as 2h")
	}
	return nil
}

func (s State) checkDeadline(c cadence) error {
	for _, slot := range c.slots(s.Next, slotsShown) {
		if _, err := s.deadlineOf(slot, c); err != nil {
			return fmt.Errorf("--deadline is read as of each run, and %w", err)
		}
	}
	if _, err := s.deadlineOf(s.Next.AddDate(100, 0, 0), c); err != nil && !s.Timing.once() {
		return fmt.Errorf("--deadline %.60q would be in the past for later runs; give a time of day or a duration, such as 07:00 or 2h", s.Deadline)
	}
	return nil
}

// deadlineOf returns zero if the runs have no deadline.
func (s State) deadlineOf(slot time.Time, c cadence) (time.Time, error) {
	if s.Deadline == "" {
		return time.Time{}, nil
	}
	deadline, err := moment.Parse(s.Deadline, slot.In(c.zone))
	return deadline.UTC(), err
}
