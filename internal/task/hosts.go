package task

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// routes take a request about a task to the host that has it.
type routes struct {
	look    engine.Route[string, taskrules.State]
	land    engine.Route[order[drover.LandRequest], []drover.Task]
	propose engine.Route[order[drover.ProposeRequest], []drover.Task]
	undo    engine.Route[order[drover.TaskUndoRequest], drover.TaskUndo]
	discard engine.Route[string, drover.Session]
}

// An order is one host's part of a request. Without Tasks, it is for those that are ready.
type order[R any] struct {
	Host    string
	Tasks   []string
	Request R
	// OnlyClones leaves out the tasks in the host's own checkouts.
	OnlyClones bool
}

func (s *Service) newRoutes() routes {
	return routes{
		look:    engine.NewRoute(s.Engine, "look-at-task", engine.WithoutCaller(s.lookHere)),
		land:    routeToHost(s.Engine, "land", s.landHere),
		propose: routeToHost(s.Engine, "propose", s.proposeHere),
		undo:    routeToHost(s.Engine, "undo-task", s.undoHere),
		discard: engine.NewRoute(s.Engine, "discard", engine.WithoutCaller(s.discardHere)),
	}
}

func routeToHost[R, Out any](e *engine.Engine, verb string, serve engine.Route[order[R], Out]) engine.Route[order[R], Out] {
	return engine.NewRoute(e, verb, func(ctx context.Context, caller *drover.Caller, in order[R]) (out Out, err error) {
		if err := e.Cluster.OnlyOn(ctx, in.Host); err != nil {
			return out, err
		}
		return serve(ctx, caller, in)
	})
}

// spread has each host serve its part of a request for some tasks, or with none for all that are ready. It first
// asks refuse about each that is named, so that a request which cannot be met changes nothing on any host.
func spread[R any](ctx context.Context, s *Service, route engine.Route[order[R], []drover.Task], caller *drover.Caller, request R,
	names []string, refuse func(taskrules.State) error,
) (tasks []drover.Task, err error) {
	self, byHost := s.Engine.Cluster.Host(), map[string][]string{}
	for _, name := range names {
		state, err := s.latest(ctx, name)
		if err == nil {
			err = s.mustHaveHost(ctx, state)
		}
		if err == nil && state.Host != self {
			err = refuse(state)
		}
		if err != nil {
			return nil, err
		} else if !slices.Contains(byHost[state.Host], name) {
			byHost[state.Host] = append(byHost[state.Host], name)
		}
	}
	if len(names) == 0 {
		if byHost, err = s.hostsWithClones(ctx, caller); err != nil {
			return nil, err
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(byHost)), func(host string) bool { return host == self })
	if _, own := byHost[self]; own {
		others = slices.Insert(others, 0, self)
	}
	tasks = []drover.Task{}
	for _, host := range others {
		part, err := route(ctx, caller, order[R]{Host: host, Tasks: byHost[host], Request: request, OnlyClones: host != self})
		if tasks = append(tasks, part...); err != nil {
			return tasks, err
		}
	}
	return tasks, nil
}

// hostsWithClones returns this host, and each live one that has open tasks in a clone. A caller inside a
// repository that has tasks means only those.
func (s *Service) hostsWithClones(ctx context.Context, caller *drover.Caller) (map[string][]string, error) {
	byHost := map[string][]string{s.Engine.Cluster.Host(): nil}
	states, err := s.recorded(ctx, s.Engine.Now().Add(-listedFor))
	if err != nil || slices.ContainsFunc(states, s.isAround(caller)) {
		return byHost, err
	}
	for _, state := range states {
		if _, known := byHost[state.Host]; !known && state.InClone && !state.State.Ended() && engine.IsElsewhere(s.Engine.Cluster.OnlyOn(ctx, state.Host)) {
			byHost[state.Host] = nil
		}
	}
	return byHost, nil
}

func (s *Service) mustHaveHost(ctx context.Context, state taskrules.State) error {
	err := s.Engine.Cluster.OnlyOn(ctx, state.Host)
	if engine.IsElsewhere(err) {
		return nil
	} else if err != nil && state.Host == "" {
		return problem.New(drover.ProblemConflict, "Task %s has no host yet; try again once it has begun.", state.Name)
	}
	return err
}

// latest returns a task as its host sees it now, or as it was last recorded if it has no live one.
func (s *Service) latest(ctx context.Context, name string) (taskrules.State, error) {
	state, err := s.routes.look(ctx, nil, name)
	if err == nil && state.Host == "" && s.Engine.Cluster.Host() != "" { // A reply from another host lacks it.
		stored, err := s.Store.SessionAlone(ctx, name)
		state.Host = stored.Host
		return state, problem.Session(name, err)
	}
	return state, err
}

func (s *Service) lookHere(ctx context.Context, name string) (taskrules.State, error) {
	state, err := s.refresh(ctx, name)
	if err == nil && state.Host != s.Engine.Cluster.Host() {
		if there := s.Engine.Cluster.OnlyOn(ctx, state.Host); engine.IsElsewhere(there) {
			return state, there
		}
	}
	return state, err
}

// elsewhere reads a task that is not this host's. One that no host has observed yet has no record.
func (s *Service) elsewhere(ctx context.Context, name string) (taskrules.State, error) {
	stored, err := s.Store.Session(ctx, name)
	if err != nil {
		return taskrules.State{}, err
	} else if stored.Worktree == nil {
		return taskrules.State{}, store.ErrNotFound
	}
	state, err := s.Store.Task(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		messages, err := s.Store.LatestMessages(ctx, name, messagesObserved)
		return taskrules.Unplaced(taskrules.State{}, taskrules.Facts{Now: stored.CreatedAt, Session: stored.State, Messages: messages}), err
	}
	state.Host = stored.Host
	return state, err
}
