package task

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Since returns the tasks of a report that begins at a time, oldest first. Unlike [Service.List], it ends no
// dormancy, and so starts no check or review.
func (s *Service) Since(ctx context.Context, since time.Time) ([]drover.Task, error) {
	if err := s.CatchUp(ctx); err != nil {
		return nil, err
	}
	states, err := s.recorded(ctx, since)
	states = slices.DeleteFunc(states, func(state taskrules.State) bool {
		return (state.Dormant || state.Tidy && state.State == drover.TaskEmpty) && state.UpdatedAt.Before(since)
	})
	tasks := make([]drover.Task, len(states))
	for i, state := range states {
		tasks[i] = state.View()
	}
	return tasks, err
}

// Of returns the tasks that some sessions are. Like [Service.Since], it starts nothing.
func (s *Service) Of(ctx context.Context, sessions ...drover.Session) (tasks []drover.Task, err error) {
	wanted := map[string]bool{}
	for _, session := range sessions {
		if session.Worktree != nil {
			wanted[session.Name] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	if err := s.catchUp(ctx, func(name string) bool { return wanted[name] }); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if state, err := s.current(ctx, name); err == nil {
			tasks = append(tasks, state.View())
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, problem.Store(err)
		}
	}
	return tasks, nil
}

// Claim sets Task in those reviews of some tasks that are from before reviews named theirs.
func (s *Service) Claim(ctx context.Context, reviews []drover.Review, tasks []drover.Task) error {
	for i, review := range reviews {
		if review.Task != "" || review.After == "" || len(tasks) == 0 {
			continue
		}
		name, err := s.Store.SessionOf(ctx, review.After)
		if err != nil {
			return problem.Store(err)
		}
		if slices.ContainsFunc(tasks, func(task drover.Task) bool { return task.Name == name }) {
			reviews[i].Task = name
		}
	}
	return nil
}

// CatchUp brings the stored records of this host's tasks up to date. Like [Service.Since], it starts nothing.
func (s *Service) CatchUp(ctx context.Context) error {
	return s.catchUp(ctx, func(string) bool { return true })
}

// catchUp observes the wanted tasks whose records may be behind their sessions, their spending or their branches.
func (s *Service) catchUp(ctx context.Context, wanted func(name string) bool) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	s.driversMu.Lock()
	names := slices.Collect(maps.Keys(s.drivers))
	s.driversMu.Unlock()
	var group errgroup.Group
	group.SetLimit(looksAtOnce)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !wanted(name) }) {
		group.Go(func() error {
			s.driversMu.Lock()
			d := s.drivers[name]
			s.driversMu.Unlock()
			if d == nil || !d.isBehind(ctx) {
				return nil
			}
			d, release := s.hold(name)
			defer release()
			if _, err := d.observe(ctx); !errors.Is(err, store.ErrNotFound) {
				return problem.Store(err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (d *driver) isBehind(ctx context.Context) bool {
	if !d.upToDate.Load() {
		return true
	}
	_, moved := d.peek() // This also waits for an observation that is under way.
	state, err := d.current(ctx, d.name)
	return moved || err != nil || !state.Dormant && (state.State == drover.TaskWorking || state.State == drover.TaskReviewing)
}
