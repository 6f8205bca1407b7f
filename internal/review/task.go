package review

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A TaskReview asks for a task's branch to be reviewed and fixed, with no message.
type TaskReview struct {
	ID      drover.ReviewID
	Session string
	// Branch needs its Name and its Base. The review reads the head for itself.
	Branch drover.Branch
	Verify string
	// Env is the environment of its workers. If it is empty, they get the daemon's.
	Env []string
}

// StartForTask starts the review that a message to the task would get, and returns once it is on disk.
// It is safe to repeat.
func (s *Service) StartForTask(ctx context.Context, task TaskReview) error {
	isRepeat := func() (bool, error) {
		switch stored, err := s.Store.Review(ctx, task.ID); {
		case errors.Is(err, store.ErrNotFound):
			return false, nil
		case err == nil && stored.Spec.Task != task.Session:
			return false, problem.New(drover.ProblemConflict, "The id %s was already used for another review.", task.ID)
		default:
			return err == nil, problem.Store(err)
		}
	}
	if repeat, err := isRepeat(); repeat || err != nil {
		return err
	}
	owner, err := s.Store.SessionAlone(ctx, task.Session)
	if err != nil {
		return problem.Session(task.Session, err)
	} else if owner.Worktree == nil {
		return problem.New(drover.ProblemConflict, "Session %s has no worktree, so it is no task; use `drover review`.", owner.Name)
	} else if err := s.Engine.Cluster.OnlyOn(ctx, owner.Host); err != nil {
		return err
	}
	asked := drover.ReviewRequest{
		ID: task.ID, Dir: owner.Worktree.From, Fix: true, Agent: owner.Agent, Model: owner.Model, Policy: owner.Policy,
		Verify: task.Verify, Sandbox: owner.Sandbox, Caller: &drover.Caller{Env: task.Env},
	}
	if err := checkRequest(&asked); err != nil {
		return problem.Invalid(err)
	}
	state, err := s.prepare(ctx, asked, drover.Request{Review: true})
	if err != nil {
		return err
	}
	state = reviewrules.Step(ownedBy(owner, state), reviewrules.Awaited{Target: taskTarget(task.Branch)}, now())
	return s.open(ctx, state, asked.Caller, isRepeat)
}

// ownedBy ties a review to the session whose work it reviews.
func ownedBy(owner session.State, state reviewrules.State) reviewrules.State {
	if state.Spec.Shares = owner.Shares; owner.Worktree != nil {
		state.Spec.Task = owner.Name
	}
	return state
}

func taskTarget(branch drover.Branch) reviewrules.Target {
	return reviewrules.Target{Kind: reviewrules.Branch, Branch: branch.Name, Words: "branch " + branch.Name, Base: branch.Base, Exact: true}
}
