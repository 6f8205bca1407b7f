package task

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

const (
	// listedFor is how long a task that has ended stays in the usual list.
	listedFor = 24 * time.Hour
)

// Recorded returns tasks as they were last observed, oldest first: those that have not ended, and those that did so since a time.
func (s *Service) Recorded(ctx context.Context, since time.Time) ([]drover.Task, error) {
	states, err := s.recorded(ctx, since)
	return viewsOf(states), err
}

func (s *Service) recorded(ctx context.Context, since time.Time) ([]taskrules.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	states, err := s.Store.Tasks(ctx, since)
	for i, state := range states {
		if fresh, open := s.tasks[state.Name]; open {
			states[i] = fresh
		}
	}
	states = slices.DeleteFunc(states, func(state taskrules.State) bool { return state.State.Ended() && state.UpdatedAt.Before(since) })
	slices.SortStableFunc(states, func(a, b taskrules.State) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return states, problem.Store(err)
}

func viewsOf(states []taskrules.State) []drover.Task {
	views := make([]drover.Task, len(states))
	for i, state := range states {
		views[i] = state.Task
	}
	return views
}

// List looks at every open task's branch, and returns the tasks, oldest first. Without all, it leaves
// out those that ended before the last day.
func (s *Service) List(ctx context.Context, all bool) ([]drover.Task, error) {
	if err := s.refreshAll(ctx); err != nil {
		return nil, err
	}
	since := s.Engine.Now().Add(-listedFor)
	if all {
		since = time.Time{}
	}
	states, err := s.recorded(ctx, since)
	if err != nil {
		return nil, err
	}
	s.findConflicts(ctx, states)
	return viewsOf(states), nil
}

func (s *Service) refreshAll(ctx context.Context) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	s.driversMu.Lock()
	names := slices.Collect(maps.Keys(s.drivers))
	s.driversMu.Unlock()
	var group errgroup.Group
	group.SetLimit(looksAtOnce)
	for _, name := range names {
		group.Go(func() error {
			if _, err := s.refresh(ctx, name); !problem.Is(err, drover.ProblemNotFound) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// refresh observes a task for a caller. One who may approve thereby ends its dormancy.
func (s *Service) refresh(ctx context.Context, name string) (taskrules.State, error) {
	if err := s.ready(ctx); err != nil {
		return taskrules.State{}, err
	}
	d, release := s.hold(name)
	defer release()
	state, err := d.observe(ctx)
	if state.Dormant && err == nil && mayApprove(ctx, name) {
		err = s.updateOne(ctx, name, func(state taskrules.State) taskrules.State {
			state.Dormant, state.Attended = false, true
			return state
		})
		if err == nil {
			state, err = d.observe(ctx)
		}
	}
	if errors.Is(err, store.ErrNotFound) { // It may be another host's.
		if state, err = s.elsewhere(ctx, name); errors.Is(err, store.ErrNotFound) {
			return state, problem.New(drover.ProblemNotFound, "There is no task %.80q; `drover tasks --all` lists them.", name)
		}
	}
	return state, problem.Store(err)
}

// Task returns one task as it is now.
func (s *Service) Task(ctx context.Context, name string) (drover.Task, error) {
	state, err := s.latest(ctx, name)
	return state.Task, err
}

// Wait returns a task once drover can do no more for it without a person.
func (s *Service) Wait(ctx context.Context, name string) (drover.Task, error) {
	changed, stop := s.Engine.Watch(store.TopicTasks)
	defer stop()
	state, err := s.latest(ctx, name)
	for err == nil && (state.State.InHand() && !state.Blocked && !state.Dormant || state.Due != "") && !s.stranded(state) {
		select {
		case <-changed:
			if state, err = s.current(ctx, name); errors.Is(err, store.ErrNotFound) {
				state, err = s.elsewhere(ctx, name)
			}
		case <-s.life.Done():
			err = problem.ShuttingDown()
		case <-ctx.Done():
			return drover.Task{}, ctx.Err()
		}
	}
	return state.Task, problem.Store(err)
}

// stranded reports whether a task waits for one that waits for a person.
func (s *Service) stranded(state taskrules.State) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tasks.Stranded(state)
}

// findConflicts names, for each ready task, the others with which it cannot be merged. It passes over what git cannot tell.
func (s *Service) findConflicts(ctx context.Context, states []taskrules.State) {
	type candidate struct {
		*taskrules.State
		repo  *git.Repo
		files map[string]bool
	}
	var ready []candidate
	for i := range states {
		if state := &states[i]; state.State == drover.TaskReady && state.Repo != "" && state.Host == s.Engine.Cluster.Host() {
			ready = append(ready, candidate{State: state})
		}
	}
	if len(ready) < 2 {
		return
	}
	repos := map[string]*git.Repo{}
	for i := range ready {
		a := &ready[i]
		if repos[a.Repo] == nil {
			env, sandbox := s.tools(session.State{Name: a.Name})
			if repos[a.Repo], _ = git.Open(ctx, a.Repo, env, sandbox); repos[a.Repo] == nil {
				continue
			}
		}
		a.repo, a.files = repos[a.Repo], map[string]bool{}
		changes, _ := a.repo.Changes(ctx, a.Base, string(a.Head))
		for _, change := range changes {
			a.files[change.Path] = true
		}
		for _, b := range ready[:i] {
			if b.Repo != a.Repo || b.Onto != a.Onto || !slices.ContainsFunc(changes, func(c git.Change) bool { return b.files[c.Path] }) ||
				slices.Contains(taskrules.BuiltOn(b.Name, states), a.Name) {
				continue
			}
			conflicts, _ := s.results.get(ctx, resultKey{git.Peek(a.Repo, a.Onto), a.Base, string(a.Head), b.Base, string(b.Head)}, func() (bool, error) {
				return conflict(ctx, a.repo, *b.State, *a.State)
			})
			if conflicts {
				a.Conflicts, b.Conflicts = append(a.Conflicts, b.Name), append(b.Conflicts, a.Name)
			}
		}
	}
}

// conflict reports whether landing one task would keep another from landing.
func conflict(ctx context.Context, repo *git.Repo, first, second taskrules.State) (bool, error) {
	land := func(tip string, task taskrules.State) (string, error) {
		commit, _, err := repo.Land(ctx, tip, git.Landing{Span: git.Span{From: task.Base, To: string(task.Head)}, Message: task.Name, Trial: true})
		return commit, err
	}
	// One that conflicts with the target, or builds on other work, is tried where it stands.
	tip, err := land("refs/heads/"+first.Onto, first)
	if err != nil {
		return false, err
	}
	both, err := land(cmp.Or(tip, string(first.Head)), second)
	if err != nil || both != "" {
		return false, err
	}
	alone, err := land("refs/heads/"+first.Onto, second)
	return alone != "" || first.Base == second.Base, err
}
