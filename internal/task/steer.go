package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Land puts tasks in their merge queues, all of them or none, and returns them as they are then.
func (s *Service) Land(ctx context.Context, request drover.LandRequest) ([]drover.Task, error) {
	if err := checkChoice(request.Ready, request.Tasks, request.Onto); err != nil {
		return nil, err
	}
	caller := request.Caller
	request.Caller = nil
	return spread(ctx, s, s.routes.land, caller, request, request.Tasks, func(state taskrules.State) error {
		_, err := taskrules.Land(state, request, s.Engine.Now())
		return refusal(state, "cannot land", err)
	})
}

func (s *Service) landHere(ctx context.Context, caller *drover.Caller, in order[drover.LandRequest]) ([]drover.Task, error) {
	request := in.Request
	chosen, err := s.choose(ctx, caller, in.Tasks, in.OnlyClones)
	if err != nil {
		return nil, err
	}
	var names, empty []string
	for _, state := range chosen {
		switch {
		case request.Ready && state.State == drover.TaskEmpty:
			empty = append(empty, state.Name)
		case !request.Ready || state.State == drover.TaskReady || state.Landing != nil && !state.Landing.Revert:
			if names = append(names, state.Name); request.Onto != "" {
				err = cmp.Or(err, s.checkOnto(ctx, state, request.Onto))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	var queued []taskrules.State
	err = s.update(ctx, func(all taskrules.Tasks) (changed []taskrules.State, err error) {
		for _, name := range names {
			state, err := s.find(ctx, name)
			if err != nil {
				return nil, problem.Store(err)
			}
			next, err := taskrules.Land(state, request, s.Engine.Now())
			if err != nil && slices.Contains(request.Tasks, name) {
				return nil, refusal(state, "cannot land", err)
			} else if err == nil {
				next.Asker = identity.From(ctx).Actor
				queued = append(queued, next)
			}
		}
		for _, state := range queued {
			if err := s.keepEnv(state.Name, caller); err != nil {
				return nil, err
			}
		}
		for _, name := range empty {
			if state := all[name]; state.State == drover.TaskEmpty {
				state.Accepted = state.Message
				changed = append(changed, state)
			}
		}
		return append(changed, queued...), nil
	})
	return viewsOf(queued), err
}

func refusal(state taskrules.State, cannot string, cause error) error {
	next := ""
	if cause == nil {
		return nil
	} else if state.Command != "" && state.State != drover.TaskReady {
		next = fmt.Sprintf("; see `drover tasks`, or use `%s`", state.Command)
	}
	return problem.New(drover.ProblemConflict, "Task %s %s, since %v%s.", state.Name, cannot, cause, next)
}

func checkChoice(ready bool, names []string, onto string) error {
	switch {
	case ready == (len(names) > 0):
		return problem.New(drover.ProblemInvalidRequest, "Name the tasks, or use --ready, and not both.")
	case strings.HasPrefix(onto, "-") || onto != text.Line(onto, detailLength):
		return problem.New(drover.ProblemInvalidRequest, "%.80q is not the name of a branch; check --onto.", onto)
	}
	return nil
}

// choose returns some tasks of this host. Without names, it returns all among which the ready ones are to be found.
func (s *Service) choose(ctx context.Context, caller *drover.Caller, names []string, onlyClones bool) (chosen []taskrules.State, err error) {
	for _, name := range names {
		state, err := s.own(ctx, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, state)
	}
	if len(names) > 0 {
		return chosen, nil
	}
	if err := s.refreshAll(ctx); err != nil {
		return nil, err
	}
	states, err := s.recorded(ctx, s.Engine.Now().Add(-listedFor))
	here := s.isAround(caller)
	onlyHere := !onlyClones && slices.ContainsFunc(states, here)
	return slices.DeleteFunc(states, func(state taskrules.State) bool {
		return onlyHere && !here(state) || onlyClones && !state.InClone || state.Host != s.Engine.Cluster.Host() || state.Repo == "" || state.Parent != ""
	}), err
}

// isAround returns a test for the tasks of the repository that a caller is in.
func (s *Service) isAround(caller *drover.Caller) func(taskrules.State) bool {
	if caller == nil {
		return func(taskrules.State) bool { return false }
	}
	dir := home.Resolve(caller.Dir)
	return func(state taskrules.State) bool {
		return state.Host == s.Engine.Cluster.Host() && state.Repo != "" && pathutil.Within(dir, state.Repo)
	}
}

func (s *Service) checkOnto(ctx context.Context, state taskrules.State, onto string) error {
	if state.Repo == "" || state.InClone { // The queue asks the remote.
		return nil
	}
	env, sandbox := s.tools(session.State{Name: state.Name})
	repo, err := git.Open(ctx, state.Repo, env, sandbox)
	if err != nil {
		return problem.Invalid(err)
	}
	if has, err := repo.HasBranch(ctx, onto); err != nil || has {
		return problem.Invalid(err)
	}
	return problem.New(drover.ProblemInvalidRequest, "There is no branch %s in %s; make it first, or check --onto.", onto, state.Repo)
}

// own observes a task that must be this host's.
func (s *Service) own(ctx context.Context, name string) (taskrules.State, error) {
	state, err := s.refresh(ctx, name)
	if err != nil {
		return state, err
	}
	return state, s.Engine.Cluster.OnlyOn(ctx, state.Host)
}

func (s *Service) keepEnv(name string, caller *drover.Caller) error {
	if caller == nil {
		return nil
	}
	defer s.connections.forget(name)
	return problem.Store(s.envs.Write(name, caller.Env))
}

// Undo has the merge queue revert a landed task.
func (s *Service) Undo(ctx context.Context, name string, request drover.TaskUndoRequest) (drover.TaskUndo, error) {
	state, err := s.latest(ctx, name)
	if err == nil {
		err = s.mustHaveHost(ctx, state)
	}
	if err != nil {
		return drover.TaskUndo{}, err
	}
	return s.routes.undo(ctx, request.Caller, order[drover.TaskUndoRequest]{Host: state.Host, Tasks: []string{name}, Request: drover.TaskUndoRequest{Push: request.Push}})
}

func (s *Service) undoHere(ctx context.Context, caller *drover.Caller, in order[drover.TaskUndoRequest]) (undo drover.TaskUndo, err error) {
	name, request := in.Tasks[0], in.Request
	if _, err := s.own(ctx, name); err != nil {
		return undo, err
	}
	err = s.update(ctx, func(taskrules.Tasks) ([]taskrules.State, error) {
		state, err := s.find(ctx, name)
		if err != nil {
			return nil, problem.Store(err)
		}
		if state, err = taskrules.Revert(state, request.Push, s.Engine.Now()); err != nil {
			return nil, problem.Conflict(err)
		}
		undo.Task, state.Asker = state.Task, identity.From(ctx).Actor
		return []taskrules.State{state}, s.keepEnv(name, caller)
	})
	if err != nil {
		return undo, err
	}
	all, err := s.recorded(ctx, undo.Task.CreatedAt)
	undo.BuiltOn = append([]string{}, taskrules.BuiltOn(name, all)...)
	return undo, err
}

// Discard closes a task, and deletes its worktree and its branch with all the work that they hold.
func (s *Service) Discard(ctx context.Context, name string) (drover.Session, error) {
	return s.routes.discard(ctx, nil, name)
}

func (s *Service) discardHere(ctx context.Context, name string) (drover.Session, error) {
	task, err := s.own(ctx, name)
	if task.InClone && task.Host == "" && s.Engine.Cluster.Host() != "" { // No host has any of its work.
		return s.Engine.Close(ctx, name)
	}
	if err != nil {
		return drover.Session{}, err
	}
	if task.Review != "" && task.State == drover.TaskReviewing {
		if _, err := s.reviews.Stop(ctx, string(task.Review)); err != nil {
			return drover.Session{}, err
		}
	}
	// Closing ends the agent first.
	closed, err := s.Engine.Close(ctx, name)
	if err != nil {
		return closed, err
	}
	state, err := s.Store.SessionAlone(ctx, name)
	if err != nil {
		return closed, problem.Store(err)
	}
	env, sandbox := s.tools(state)
	if err := errors.Join(worktree.Discard(git.Hurry(ctx), *state.Worktree, env, sandbox), os.RemoveAll(worktree.KeptDir(s.Home, name, state.CreatedAt))); err != nil {
		return closed, problem.Conflict(fmt.Errorf("task %s is closed, and not all of its work was deleted: %s", name, gitLine(env, err)))
	}
	err = s.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.Step(name, session.Tidied{}) })
	if err != nil {
		return closed, err
	}
	return s.Engine.Session(ctx, name)
}
