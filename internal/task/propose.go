package task

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Propose asks for the pull requests of some tasks, all of them or none, and returns the tasks as they are then.
func (s *Service) Propose(ctx context.Context, request drover.ProposeRequest) (tasks []drover.Task, err error) {
	if request.Draft && request.Merge {
		return nil, problem.New(drover.ProblemInvalidRequest, "A draft cannot be merged; use --draft or --merge, and not both.")
	}
	if err := checkChoice(request.Ready, request.Tasks, request.Onto); err != nil {
		return nil, err
	}
	caller := request.Caller
	request.Caller = nil
	return spread(ctx, s, s.routes.propose, caller, request, request.Tasks, func(state taskrules.State) error {
		_, err := taskrules.Propose(state, request, s.Engine.Now())
		return refusal(state, "can have no pull request", err)
	})
}

func (s *Service) proposeHere(ctx context.Context, caller *drover.Caller, in order[drover.ProposeRequest]) (tasks []drover.Task, err error) {
	request := in.Request
	chosen, err := s.choose(ctx, caller, in.Tasks, in.OnlyClones)
	if err != nil {
		return nil, err
	}
	var names []string
	err = s.update(ctx, func(taskrules.Tasks) (changed []taskrules.State, err error) {
		for _, was := range chosen {
			state, err := s.find(ctx, was.Name)
			if err != nil {
				return nil, problem.Store(err)
			} else if request.Ready && state.State != drover.TaskReady && (state.State != drover.TaskOpen || !request.Merge) {
				continue
			}
			next, err := taskrules.Propose(state, request, s.Engine.Now())
			if err != nil && slices.Contains(request.Tasks, state.Name) {
				return nil, refusal(state, "can have no pull request", err)
			} else if err == nil {
				next.Asker = identity.From(ctx).Actor
				changed, names = append(changed, next), append(names, next.Name)
			}
		}
		for _, name := range names {
			if err := s.keepEnv(name, caller); err != nil {
				return nil, err
			}
		}
		return changed, nil
	})
	tasks = make([]drover.Task, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		tasks[i], err = s.Task(ctx, names[i])
	}
	return tasks, err
}

// checkForge fails now if a task could get no pull request, so that nobody learns that in the morning.
func (s *Service) checkForge(ctx context.Context, repo *git.Repo, env []string) error {
	place, _, err := s.locate(ctx, repo, env)
	if err == nil {
		_, err = forges.Open(ctx, place, s.Settings(), env, forge.Options{})
	}
	return problem.Invalid(err)
}
