// Package schedule stores schedules and sends their runs. The decisions are in package schedulerules.
//
// A run is an ordinary message, which is sent in the same commit that takes its slot. So a new daemon
// needs no recovery code, and only asks what is due. In a fleet every host asks, and the first to commit
// gets the slot.
package schedule

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/wakeup"
	"github.com/drover-sh/drover/internal/task/issue"
)

// A Service keeps the schedules, and fires them while it runs.
type Service struct {
	engine.Deps
	// mu is held from reading a schedule to committing its change.
	mu       sync.Mutex
	refusals map[string]refusal
	// changed is signalled when a schedule was changed, or its run has ended.
	changed  wakeup.Signal
	warnings atomic.Pointer[[]string]
	add      engine.Route[drover.ScheduleRequest, drover.Schedule]
	envs     envfile.Files

	issues *issue.Service
	// taking has the keys of the schedules for which one of the takers is under way.
	taking sync.Map
	takers sync.WaitGroup
}

// New returns a service that fires nothing before [Service.Run].
func New(deps engine.Deps, issues *issue.Service) *Service {
	s := &Service{Deps: deps, issues: issues, changed: wakeup.New(), refusals: map[string]refusal{}}
	s.envs = envfile.Files{Dir: deps.Home.Schedules(), Name: func(key string) string { return key }, Log: deps.Log}
	s.add = engine.NewRoute(deps.Engine, "add-schedule", s.addHere)
	return s
}

// Warnings name the schedules that do not fire, though no person paused them.
func (s *Service) Warnings() []string {
	if warnings := s.warnings.Load(); warnings != nil {
		return *warnings
	}
	return nil
}

// List returns the schedules by name.
func (s *Service) List(ctx context.Context) ([]drover.Schedule, error) {
	states, err := s.Store.Schedules(ctx)
	views := []drover.Schedule{}
	for _, state := range states {
		views = append(views, state.View())
	}
	return views, problem.Store(err)
}

// Schedule returns a schedule as it is now.
func (s *Service) Schedule(ctx context.Context, name string) (drover.Schedule, error) {
	state, err := s.find(ctx, name)
	return state.View(), err
}

// Steer applies a person's input, such as a pause, commits it, and returns the changed schedule.
func (s *Service) Steer(ctx context.Context, name string, input schedulerules.Input) (drover.Schedule, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Notify()
	for {
		state, err := s.find(ctx, name)
		if err != nil {
			return drover.Schedule{}, err
		}
		change := schedulerules.Change{State: state}.Step(input, s.Engine.Now())
		if err := s.keep(ctx, change); !errors.Is(err, errStale) {
			return change.View(), err
		}
	}
}

func (s *Service) find(ctx context.Context, name string) (schedulerules.State, error) {
	state, err := s.Store.Schedule(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return state, problem.New(drover.ProblemNotFound, "There is no schedule %.80q; `drover schedule list` shows them.", name)
	}
	return state, problem.Store(err)
}

func (s *Service) keep(ctx context.Context, change schedulerules.Change) error {
	err := s.Engine.Update(ctx, func(tx *engine.Tx) error {
		write(tx, change)
		return checkFresh(ctx, tx, change)
	})
	if err == nil && change.Removed {
		s.envs.Remove(change.Key)
	}
	return err
}

func write(tx *engine.Tx, change schedulerules.Change) {
	changes := tx.Changes()
	changes.Schedules[change.Name] = &change.State
	if change.Removed {
		changes.Schedules[change.Name] = nil
	}
	changes.Events = append(changes.Events, change.Events...)
}

// errStale means that another host has changed a schedule since it was read.
var errStale = errors.New("the schedule has changed since it was read")

// checkFresh is what lets every host try each slot, and only the first take it.
func checkFresh(ctx context.Context, tx *engine.Tx, change schedulerules.Change) error {
	stored, err := tx.Store().Schedule(ctx, change.Name)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return problem.Store(err)
	case stored.Revision != change.Revision, err == nil && stored.Key != change.Key:
		return errStale
	}
	return nil
}
