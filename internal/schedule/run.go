package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	// recheckEvery limits how late a slot is noticed after the machine slept or its clock was set, since
	// timers see neither. A recheck reads only the clock.
	recheckEvery = 5 * time.Second
	// afterFault is the wait after the store has failed. No slot is lost meanwhile.
	afterFault = time.Minute
	// afterOthers is the wait for another host to fire, or for the database to come back.
	afterOthers = time.Second
)

// Run fires the schedules until ctx ends.
func (s *Service) Run(ctx context.Context) {
	others, stop := s.Engine.Watch(store.TopicSchedules)
	defer stop()
	defer s.takers.Wait()
	s.removeStrayEnvs(ctx)
	for ctx.Err() == nil {
		states, yielded, err := s.round(ctx)
		if ctx.Err() != nil {
			return
		}
		s.warn(states, err)
		pause := afterOthers
		if err == nil && !yielded {
			s.rest(ctx, slices.DeleteFunc(states, s.leftAlone), others)
			continue
		} else if err != nil && !store.IsAway(err) {
			s.Log.Error("cannot fire schedules", "error", err)
			pause = afterFault
		}
		select {
		case <-time.After(pause):
		case <-s.changed:
		case <-others:
		case <-ctx.Done():
		}
	}
}

// round ticks each schedule that is due or has an open run, and then returns all schedules. yielded is set
// if it left any slot to another host.
func (s *Service) round(ctx context.Context) (states []schedulerules.State, yielded bool, faults error) {
	states, err := s.Store.Schedules(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, state := range slices.DeleteFunc(states, s.leftAlone) {
		if wait, timed := untilDue(s.Engine.Now(), state); timed && wait <= 0 || state.Open() != "" {
			if err := s.tick(ctx, state.Name); isOthers(err) {
				yielded = true
			} else {
				faults = errors.Join(faults, err)
			}
		}
	}
	states, err = s.Store.Schedules(ctx)
	return states, yielded, errors.Join(faults, err)
}

// rest returns when a schedule is due or was changed, or a run has ended.
func (s *Service) rest(ctx context.Context, states []schedulerules.State, others <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer cancel()
	for _, state := range states {
		if id := state.Open(); id != "" {
			watchers.Go(func() { s.watch(ctx, id) })
		} else if state.Failed() != "" {
			watchers.Go(func() { s.watchForRetry(ctx, state) })
		}
	}
	for {
		var alarm <-chan time.Time
		if wait, timed := untilDue(s.Engine.Now(), states...); timed && wait <= 0 {
			return
		} else if timed {
			alarm = time.After(min(wait, recheckEvery))
		}
		select {
		case <-alarm:
		case <-s.changed:
			return
		case <-others:
			return
		case <-ctx.Done():
			return
		}
	}
}

// watch asks for a round when a run ends. It ignores errors, since that round meets them again and reports
// them.
func (s *Service) watch(ctx context.Context, id drover.MessageID) {
	if _, err := s.Engine.Wait(ctx, string(id)); err != nil && sleep.For(ctx, recheckEvery) != nil {
		return
	}
	s.changed.Notify()
}

func (s *Service) watchForRetry(ctx context.Context, state schedulerules.State) {
	changed, stop := s.Engine.Watch(state.Runs[0].Session)
	defer stop()
	for !s.followRetry(ctx, state) {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// untilDue returns how long the first of some schedules can wait, if a clock decides that.
func untilDue(now time.Time, states ...schedulerules.State) (wait time.Duration, timed bool) {
	for _, state := range states {
		if at := state.Wake(now); !at.IsZero() && (!timed || at.Sub(now) < wait) {
			wait, timed = at.Sub(now), true
		}
	}
	return wait, timed
}

func (s *Service) warn(states []schedulerules.State, fault error) {
	var warnings []string
	if fault != nil {
		warnings = append(warnings, fmt.Sprintf("Schedules cannot fire for now: %v", fault))
	}
	for _, state := range states {
		if state.Reason != "" {
			warnings = append(warnings, state.Reason)
		}
	}
	s.warnings.Store(&warnings)
}
