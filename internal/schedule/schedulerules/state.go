// Package schedulerules decides when a schedule fires, and what follows from how its
// runs went. A slot is a time at which it is due. Each slot gets one run, or is
// recorded as missed.
package schedulerules

import (
	"time"

	"github.com/drover-sh/drover"
)

const (
	retryDelay = time.Minute
	// maxTries is the first try and five more.
	maxTries    = 6
	maxFailures = 3
	runsKept    = 10
	slotsShown  = 3
)

// State is everything that the rules know of a schedule. Its JSON form is stored, so fields may be added
// but not renamed.
type State struct {
	// Revision counts its commits, so that two writers cannot both take a slot.
	Revision int64 `json:"-"`
	// Request is set only until the first commit. It may be large and never
	// changes, so the store keeps it apart.
	Request *drover.Request `json:"-"`

	Name string `json:"name"`
	// Key is random. It tells this schedule from an earlier one with the same name.
	Key string `json:"key"`
	// Digest is a hash of the request that added the schedule, by which a repeat is recognised.
	Digest   string `json:"digest"`
	Timing   Timing `json:"timing"`
	Deadline string `json:"deadline,omitempty"`
	Work     Work   `json:"work"`

	AddedBy   drover.Actor `json:"addedBy"`
	CreatedAt time.Time    `json:"createdAt"`

	// Next is the first slot that is not yet taken, if there is one, and Last is the
	// latest that is. Neither ever moves back, whatever the clock does.
	Next time.Time `json:"next,omitzero"`
	Last time.Time `json:"last,omitzero"`
	// Current is the run that is open, or that waits for another try.
	Current Run `json:"current,omitzero"`
	// Runs has the latest first.
	Runs []drover.ScheduleRun `json:"runs,omitempty"`
	// Left has the issues that the latest run could not take.
	Left []drover.Issue `json:"left,omitempty"`

	Paused   bool   `json:"paused,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Failures int    `json:"failures,omitempty"`
}

// Work describes what the runs send.
type Work struct {
	Title   string `json:"title"`
	Agent   string `json:"agent"`
	Dir     string `json:"dir"`
	Session string `json:"session,omitempty"`
	// Issues is the label whose issues the runs take. In a fleet, Host has their checkout.
	Issues string `json:"issues,omitempty"`
	Host   string `json:"host,omitempty"`
	// OwnEnv is set if the runs must have the environment that the schedule was added with.
	OwnEnv bool `json:"ownEnv,omitempty"`
}

// A Run is a slot that is taken and has not ended.
type Run struct {
	drover.ScheduleRun
	// Replaces counts the missed slots that it stands in for.
	Replaces int `json:"replaces,omitempty"`
	// Reported is set once a person was told that it holds up later slots.
	Reported bool `json:"reported,omitempty"`
}

// Open returns the message whose outcome the schedule waits for, if any.
func (s State) Open() drover.MessageID {
	if s.Current.TryAt != nil {
		return ""
	}
	return s.Current.Message
}

// Failed returns the message of a one-off schedule whose run did not complete, and which now waits for a
// person. A retry of that message counts as the run.
func (s State) Failed() drover.MessageID {
	if !s.Timing.once() || s.Reason == "" || len(s.Runs) == 0 {
		return ""
	}
	return s.Runs[0].Message
}

// Wake returns when the clock next calls for a [Tick], or zero if it never does. The end of a run calls
// for one too.
func (s State) Wake(now time.Time) time.Time {
	switch tryAt := s.Current.TryAt; {
	case s.Paused:
		return time.Time{}
	case s.tryDue(now):
		return now
	case tryAt != nil && (s.Next.IsZero() || tryAt.Before(s.Next)):
		return *tryAt
	}
	return s.Next
}

// tryDue reports whether the current run's next try is due. A wait longer than retryDelay means that the
// clock was set back, so that counts as due too.
func (s State) tryDue(now time.Time) bool {
	tryAt := s.Current.TryAt
	return tryAt != nil && (!tryAt.After(now) || tryAt.Sub(now) > retryDelay)
}

// View is the schedule as callers see it.
func (s State) View() drover.Schedule {
	view := drover.Schedule{
		Name: s.Name, Cron: s.Timing.Cron, Every: s.Timing.Every, Zone: s.Timing.Zone, Deadline: s.Deadline,
		Title: s.Work.Title, Agent: s.Work.Agent, Dir: s.Work.Dir, Session: s.Work.Session, Issues: s.Work.Issues, Left: s.Left,
		Paused: s.Paused, Reason: s.Reason, Failures: s.Failures, AddedBy: s.AddedBy, CreatedAt: s.CreatedAt,
		Next: []time.Time{}, Runs: append([]drover.ScheduleRun{}, s.Runs...),
	}
	if s.Timing.once() {
		view.At = &s.Timing.At
	}
	if !s.Current.Slot.IsZero() {
		view.Current = &s.Current.ScheduleRun
	}
	if c, err := s.Timing.cadence(); err == nil && !s.Paused {
		view.Next = append(view.Next, c.slots(s.Next, slotsShown)...)
	}
	return view
}

// RunsOnResume reports whether resuming the schedule would start a run at once.
func (s State) RunsOnResume(now time.Time) bool {
	resumed := Change{State: s}.Step(Resume{}, now).State
	return s.Paused && !resumed.Next.IsZero() && !resumed.Next.After(now.Add(time.Second))
}
