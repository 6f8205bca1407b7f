package review

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// reviewFor makes the review of a message that asks for one. It is opened in the commit that admits the message.
func (s *Service) reviewFor(ctx context.Context, draft engine.Draft) (*engine.Companion, error) {
	if !draft.Request.Review {
		return nil, nil
	}
	request, inClone, err := s.inSession(ctx, draft)
	if err != nil {
		return nil, err
	}
	asked := drover.ReviewRequest{
		ID: drover.NewReviewID(), Dir: request.Dir, Fix: true, Agent: request.Agent, Model: request.Model, Policy: request.Policy,
		Verify: request.Verify, Sandbox: request.Sandbox, Caller: request.Caller,
	}
	if inClone {
		asked.Dir = s.Home.Clones()
	}
	if err := checkRequest(&asked); err != nil {
		return nil, problem.Invalid(err)
	}
	// A retry needs no check, since it only repeats what was already allowed.
	if caller := identity.From(ctx); draft.Earlier == nil && caller.Token != "" && !caller.Reach(drover.ScopeSend).All {
		return nil, problem.New(drover.ProblemForbidden, "A review opens its own sessions, so it needs a token that is not limited to some.")
	} else if draft.Earlier == nil {
		if err := s.checkScope(ctx, asked, true); err != nil {
			return nil, err
		}
	}
	if inClone { // The clone may not exist yet, nor its host be known, so the task starts the review itself.
		return nil, nil
	}
	state, err := s.prepare(ctx, asked, request)
	var before reviewrules.State
	if err == nil && draft.Earlier != nil && draft.Earlier.Review != "" {
		if before, err = s.Store.Review(ctx, draft.Earlier.Review); err == nil {
			state = state.Succeeding(before, request.Agent != draft.Earlier.Agent)
		} else if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
	}
	if err == nil {
		err = s.keepEnv(state.ID, request.Caller)
	}
	if err != nil {
		return nil, problem.Store(err)
	}
	return &engine.Companion{
		Admit: func(tx *engine.Tx, message *session.Message) error {
			message.Review = state.ID
			state = ownedBy(tx.Live()[message.Session], state)
			return write(tx, state, false)
		},
		Done: func(opened bool) {
			s.mu.Lock()
			s.driveUnless(!opened, state)
			s.mu.Unlock()
			if r := s.running(before.ID); opened && r != nil {
				_ = r.apply(ctx, reviewrules.Awaited{Next: state.ID}) // Otherwise it finds out when the message ends.
			}
		},
	}, nil
}

// inSession returns a draft's request with what it leaves to its session filled in.
func (s *Service) inSession(ctx context.Context, draft engine.Draft) (request drover.Request, inClone bool, err error) {
	request = draft.Request
	state, err := s.Store.SessionAlone(ctx, draft.Session)
	switch {
	case errors.Is(err, store.ErrNotFound):
		request.Dir = draft.Dir
		return request, request.Repo != "", nil
	case err != nil:
		return request, false, problem.Store(err)
	case state.Worktree != nil && state.Worktree.Repo != "":
		return request, true, nil
	case state.Need != nil:
		return request, false, problem.New(drover.ProblemConflict,
			"Session %s may yet go to any host, and a review must be on the same; send this once it has begun.", state.Name)
	}
	request.Dir, request.Agent, request.Policy = state.Dir, cmp.Or(request.Agent, state.Agent), cmp.Or(request.Policy, state.Policy)
	if state.Worktree != nil {
		request.Dir = state.Worktree.From // The worktree may be yet to come, or go before the review ends.
	}
	if request.Caller == nil || len(request.Caller.Env) == 0 {
		request.Caller = &drover.Caller{Env: draft.Env}
	}
	return request, false, s.Engine.Cluster.OnlyOn(ctx, state.Host)
}

// awaitVerdict keeps a message's followers waiting until its review has ended.
func (s *Service) awaitVerdict(tx *engine.Tx, _ drover.Request, message *session.Message, view *drover.Message) (err error) {
	if !message.SentWith().Review {
		return nil
	}
	state, changed := tx.Changes().Reviews[message.Review]
	if !changed {
		if state, err = tx.Store().Review(s.life, message.Review); errors.Is(err, store.ErrNotFound) {
			return nil
		}
	}
	*view = reviewrules.ForFollowers(*view, state.View())
	return err
}
