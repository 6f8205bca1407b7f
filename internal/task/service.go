// Package task keeps each session that has a worktree to its standing terms, and lands its work.
//
// Each open task has a goroutine that observes it and does what is due, and each target branch has one for
// its merge queue. Each repository on a forge has one that polls its pull requests. Every duty is safe to repeat, so a new daemon only observes them all again.
package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/wakeup"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

const (
	// pollEvery is how often branches are looked at for a person's commits, and for an end to what is in the way.
	pollEvery = 3 * time.Second
	// retryEvery is how often what failed is tried again, though nothing seems to have changed.
	retryEvery = time.Minute
	// checksAtOnce bounds the checks that tasks run outside a merge queue, and looksAtOnce the tasks that git is asked about.
	checksAtOnce = 2
	looksAtOnce  = 4
	// tendingsAtOnce bounds the pull requests that are worked on, since forges limit parallel requests.
	tendingsAtOnce = 4
)

// A Service is safe for concurrent use.
type Service struct {
	engine.Deps
	reviews                 *review.Service
	envs                    envfile.Files
	checks, looks, tendings *semaphore.Weighted
	connections             connections
	results                 resultCache
	routes                  routes
	// remains are what the checks of a daemon that was killed have left.
	remains []os.DirEntry

	// life ends when [Service.Run] returns, and loaded is closed once that knows of every open task.
	life    context.Context
	end     context.CancelFunc
	loaded  chan struct{}
	running sync.WaitGroup

	// mu is held from reading tasks to committing their change. A hook on the engine's loop must not take it.
	mu      sync.Mutex
	tasks   taskrules.Tasks
	queues  map[taskrules.Target]wakeup.Signal
	watches map[forge.Place]bool

	// driversMu is never held for long.
	driversMu sync.Mutex
	drivers   map[string]*driver
}

// New returns a service that does nothing by itself before [Service.Run].
func New(deps engine.Deps, reviews *review.Service) *Service {
	s := &Service{
		Deps: deps, reviews: reviews, envs: envfile.Files{Dir: deps.Home.TaskEnvironments(), Name: envfile.HashName, Log: deps.Log},
		checks: semaphore.NewWeighted(checksAtOnce), looks: semaphore.NewWeighted(looksAtOnce), tendings: semaphore.NewWeighted(tendingsAtOnce),
		loaded: make(chan struct{}), watches: map[forge.Place]bool{},
		tasks: taskrules.Tasks{}, queues: map[taskrules.Target]wakeup.Signal{}, drivers: map[string]*driver{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.routes = s.newRoutes()
	s.remains, _ = os.ReadDir(s.Home.Checks()) // No check has begun yet. The folder is made by the first.
	deps.Engine.Extend(engine.Hooks{
		Terms: s.applyTerms, Prepare: s.prepare, Predecessor: s.awaitReady, Environment: s.environment, CheckFailed: s.checkOnBase, AfterCommit: s.afterCommit,
		Launch: s.launch, BeforeCommit: func(tx *engine.Tx) error { return cmp.Or(stopSubtasks(tx), s.recordHostless(tx)) },
	})
	return s
}

// Run takes up the tasks that the last daemon left, and works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for err := s.load(ctx); err != nil && ctx.Err() == nil; err = s.load(ctx) {
		s.Log.Error("cannot read the tasks", "error", err)
		_ = sleep.For(ctx, pollEvery)
	}
	if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
		s.Log.Warn("cannot remove what checks and merges have left", "error", err)
	}
	<-ctx.Done()
	s.driversMu.Lock()
	s.end()
	s.driversMu.Unlock()
	s.running.Wait()
}

func (s *Service) load(ctx context.Context) error {
	host := s.Engine.Cluster.Host()
	open, openErr := s.Store.LiveTasks(ctx)
	names, namesErr := s.Store.TasksToObserve(ctx, host)
	if err := cmp.Or(openErr, namesErr); err != nil {
		return err
	}
	if err := s.envs.KeepOnly(names); err != nil {
		s.Log.Warn("cannot remove what tasks have left", "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, state := range open {
		if state.Host == host {
			s.tasks[state.Name] = state
			s.startWatch(state)
			if target, queued := state.Target(); queued {
				s.wakeQueue(target)
			}
		}
	}
	for _, name := range names {
		s.driver(name, func(d *driver) { d.adopted = true }).wake.Notify()
	}
	close(s.loaded)
	return nil
}

// ready returns once the service knows of every open task.
func (s *Service) ready(ctx context.Context) error {
	select {
	case <-s.loaded:
		return nil
	case <-s.life.Done():
		return problem.ShuttingDown()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// spawn runs a goroutine that [Service.Run] waits for. It needs driversMu.
func (s *Service) spawn(run func(ctx context.Context)) {
	if s.life.Err() == nil {
		s.running.Go(func() { run(s.life) })
	}
}

// afterCommit wakes the tasks whose sessions or reviews have changed in a way that may matter.
func (s *Service) afterCommit(changes *store.Changes) {
	for _, event := range changes.Events {
		state := changes.Sessions[event.Session]
		switch event.Type {
		case drover.EventAdmission, drover.EventHandover, drover.EventWaiting, drover.EventApproval, drover.EventOutcome,
			drover.EventPaused, drover.EventResumed, drover.EventClosed, drover.EventNotice:
			for _, name := range append([]string{state.Parent}, state.Delegation.Subtasks...) {
				s.wakeIfDriven(name)
			}
			if state.Worktree != nil && state.Host == s.Engine.Cluster.Host() {
				s.driver(state.Name, func(d *driver) { d.upToDate.Store(false) }).wake.Notify()
			}
		case drover.EventReview:
			if review := changes.Reviews[event.Review]; review.Host == s.Engine.Cluster.Host() {
				s.wakeIfDriven(review.View().Task)
			}
		default:
		}
	}
}

// update commits the tasks that change returns. It is the only way to change one of this host's.
func (s *Service) update(ctx context.Context, change func(all taskrules.Tasks) ([]taskrules.State, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed, err := change(s.tasks)
	if err != nil {
		return err
	}
	written := slices.DeleteFunc(slices.Clone(changed), func(state taskrules.State) bool {
		// What a task spends is written with its next change.
		was := s.tasks[state.Name]
		was.Usage = state.Usage
		return reflect.DeepEqual(was, state)
	})
	if len(written) > 0 {
		if err := s.Engine.Update(ctx, func(tx *engine.Tx) error { return s.write(tx, written) }); err != nil {
			return err
		}
	}
	for _, state := range written {
		s.wakeAround(s.tasks[state.Name], state)
	}
	for _, state := range changed {
		if s.tasks[state.Name] = state; state.Settled() {
			delete(s.tasks, state.Name)
			s.envs.Remove(state.Name)
			s.connections.forget(state.Name)
		}
	}
	return nil
}

// updateOne changes a task, unless it has been settled meanwhile.
func (s *Service) updateOne(ctx context.Context, name string, change func(taskrules.State) taskrules.State) error {
	return s.update(ctx, func(all taskrules.Tasks) ([]taskrules.State, error) {
		if state, open := all[name]; open {
			return []taskrules.State{change(state)}, nil
		}
		return nil, nil
	})
}

// write runs on the engine's loop, while update holds mu.
func (s *Service) write(tx *engine.Tx, states []taskrules.State) error {
	for _, state := range states {
		was, err := s.tasks[state.Name], error(nil)
		if was.Name == "" {
			if was, err = tx.Store().Task(s.life, state.Name); err != nil && !errors.Is(err, store.ErrNotFound) {
				return problem.Store(err)
			}
		}
		record(tx, was, state)
		tx.SetBusy("task "+state.Name, state.Due != "" || state.State == drover.TaskLanding && !state.Blocked)
		if !state.State.InHand() || state.State == drover.TaskLanding {
			for _, id := range state.Anchors {
				tx.WakeFollowers(id)
			}
		}
	}
	return nil
}

// record stores a task, with an event if its change calls for one.
func record(tx *engine.Tx, was, state taskrules.State) {
	tx.Changes().Tasks[state.Name] = state
	if event, due := taskrules.EventOf(was, state); due {
		tx.Record(event)
	}
}

// wakeAround wakes all that may have to act on a task's change. It needs mu.
func (s *Service) wakeAround(was, state taskrules.State) {
	for _, t := range []taskrules.State{was, state} {
		if target, queued := t.Target(); queued {
			s.wakeQueue(target)
		}
	}
	s.startWatch(state)
	s.driver(state.Name, nil).wake.Notify()
	for name, other := range s.tasks {
		if slices.Contains(other.After, state.Name) || other.Parent == state.Name || state.Parent == name {
			s.wakeIfDriven(name)
		}
	}
}

// current returns a task as it was last observed, from the store if it is settled or another host's.
func (s *Service) current(ctx context.Context, name string) (taskrules.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(ctx, name)
}

// find is current for a caller who has mu.
func (s *Service) find(ctx context.Context, name string) (taskrules.State, error) {
	if state, open := s.tasks[name]; open {
		return state, nil
	}
	return s.Store.Task(ctx, name)
}
