// Package issue makes tasks from a forge's issues, and keeps each task and its issue in touch. The decisions are in
// package issuerules.
//
// An issue's row says what drover owes it, and is committed before anything is posted. Every duty is safe to
// repeat, so a new daemon only looks at the open rows again. Each repository has a goroutine that does so.
package issue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// afterFault is the wait after the store has failed.
const afterFault = 3 * time.Second

// A Service is safe for concurrent use.
type Service struct {
	engine.Deps
	reviews *review.Service
	envs    envfile.Files

	// life ends when [Service.Run] returns, and loaded is closed once that has taken up the open issues.
	life    context.Context
	end     context.CancelFunc
	loaded  chan struct{}
	running sync.WaitGroup

	// mu guards trackers, and is never held for long.
	mu       sync.Mutex
	trackers map[string]*tracker
}

// New returns a service that does nothing before [Service.Run].
func New(deps engine.Deps, reviews *review.Service) *Service {
	s := &Service{
		Deps: deps, reviews: reviews, envs: envfile.Files{Dir: deps.Home.IssueEnvironments(), Name: envfile.HashName, Log: deps.Log},
		loaded: make(chan struct{}), trackers: map[string]*tracker{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Run takes up the issues that the last daemon left, and watches until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for err := s.load(ctx); err != nil && ctx.Err() == nil; err = s.load(ctx) {
		s.Log.Error("cannot read the issues", "error", err)
		_ = sleep.For(ctx, afterFault)
	}
	<-ctx.Done()
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Service) load(ctx context.Context) error {
	open, err := s.open(ctx)
	if err != nil {
		return err
	}
	var keys []string
	for _, state := range open {
		keys = append(keys, state.Key())
		s.tracker(state.Place)
	}
	if err := s.envs.KeepOnly(keys); err != nil {
		s.Log.Warn("cannot remove an environment file", "error", err)
	}
	close(s.loaded)
	return nil
}

// Warnings name the issues for which drover cannot do what it owes.
func (s *Service) Warnings() (warnings []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.trackers)) {
		if warning := s.trackers[name].warning.Load(); warning != nil {
			warnings = append(warnings, *warning)
		}
	}
	return warnings
}

// tracker returns a repository's tracker, and starts it if there is none.
func (s *Service) tracker(place forge.Place) *tracker {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := strings.ToLower(place.WebURL)
	if s.trackers[name] == nil {
		t := newTracker(s, place)
		if s.trackers[name] = t; s.life.Err() == nil {
			s.running.Go(func() { t.run(s.life) })
		}
	}
	return s.trackers[name]
}

// open reads the issues for which this host has something to do.
func (s *Service) open(ctx context.Context) ([]issuerules.State, error) {
	open, err := s.Store.OpenIssues(ctx)
	return slices.DeleteFunc(open, func(state issuerules.State) bool { return !s.owns(state) }), problem.Store(err)
}

func (s *Service) owns(state issuerules.State) bool {
	return state.Open() && state.Host == s.Engine.Cluster.Host()
}

// errStale means that another host has taken an issue since it was read.
var errStale = errors.New("another host has taken the issue")

// keep commits an issue's next state.
func (s *Service) keep(ctx context.Context, was, next issuerules.State) (issuerules.State, error) {
	if err := s.Engine.Update(ctx, func(tx *engine.Tx) error { return write(ctx, tx, was, next) }); err != nil {
		return was, err
	}
	return next, nil
}

// write is what lets every host try an issue, and only the first claim it.
func write(ctx context.Context, tx *engine.Tx, was, next issuerules.State) error {
	stored, err := tx.Store().Issue(ctx, next.Key())
	if err != nil {
		return problem.Store(err)
	} else if stored.Claim.ID != was.Claim.ID || stored.Phase != was.Phase {
		return errStale
	}
	tx.Changes().Issues[next.Key()] = next
	return nil
}

// taskOf returns an issue's task as it was last observed. It has no state if there is none, and is closed if it was pruned.
func (s *Service) taskOf(ctx context.Context, state issuerules.State) (drover.Task, error) {
	if state.Task == "" {
		return drover.Task{}, nil
	}
	// Another session may have got the name of one that was pruned.
	if name, err := s.Store.SessionOf(ctx, state.Claim.ID); name == "" {
		return drover.Task{State: drover.TaskClosed}, problem.Store(err)
	}
	task, err := s.Store.Task(ctx, state.Task)
	if errors.Is(err, store.ErrNotFound) {
		return drover.Task{Name: state.Task, State: drover.TaskWaiting}, nil
	}
	return task.Task, problem.Store(err)
}

// envOf returns the environment that an issue was taken with, or nil for the daemon's. A missing file is an error,
// so that the daemon's token and keys are never used in place of the person's.
func (s *Service) envOf(state issuerules.State) ([]string, error) {
	env, err := s.envs.Read(state.Key())
	if err == nil && env == nil && state.OwnEnv {
		return nil, problem.New(drover.ProblemConflict, "The file with its environment is gone; use `drover send --issue %d` again.", state.Number)
	}
	return env, problem.Store(err)
}

func (s *Service) orDaemons(env []string) []string {
	if len(env) == 0 {
		return s.Env
	}
	return env
}
