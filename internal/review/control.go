package review

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Stop stops a review, and returns once nothing of it is left running. A review that has a verdict stays
// as it is.
func (s *Service) Stop(ctx context.Context, ref string) (drover.Review, error) {
	if _, err := s.stopRoute(ctx, nil, ref); err != nil {
		return drover.Review{}, err
	}
	return s.Wait(ctx, ref)
}

func (s *Service) stopHere(ctx context.Context, ref string) (none struct{}, err error) {
	state, err := s.find(ctx, ref)
	if err != nil || !state.Open() {
		return none, err
	}
	if r := s.running(state.ID); r != nil {
		return none, r.apply(ctx, reviewrules.Stop{})
	}
	return none, s.Engine.Cluster.OnlyOn(ctx, state.Host)
}

// Resume carries a review on from where it was interrupted. If the review is still open, it raises the
// budget and makes waiting workers try again now.
func (s *Service) Resume(ctx context.Context, ref string, caller *drover.Caller, raise drover.Budget) (drover.Review, error) {
	return s.resumeRoute(ctx, caller, resumeOrder{ref, raise})
}

type resumeOrder struct {
	Ref   string
	Raise drover.Budget
}

func (s *Service) resumeHere(ctx context.Context, caller *drover.Caller, in resumeOrder) (drover.Review, error) {
	raise, err := budget.Normal(in.Raise)
	if err != nil {
		return drover.Review{}, problem.Invalid(err)
	}
	state, err := s.find(ctx, in.Ref)
	if err == nil {
		err = s.Engine.Cluster.OnlyOn(ctx, state.Host)
	}
	if err == nil {
		state, err = s.resume(ctx, state.ID, caller, reviewrules.Resume{Sender: senderOf(ctx), Raise: raise})
	}
	for _, job := range state.Round.Jobs {
		if err == nil && job.State == drover.WorkerWaiting {
			_, err = s.Engine.Resume(ctx, job.Session, nil, drover.Raise{})
		}
	}
	return s.viewAfter(ctx, state.ID, err)
}

func (s *Service) resume(ctx context.Context, id drover.ReviewID, caller *drover.Caller, input reviewrules.Resume) (reviewrules.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, err := s.Store.Review(ctx, id)
	switch {
	case err != nil:
		return state, problem.Store(err)
	case state.Ending.Verdict != "" && state.Ending.ResumeAt == "":
		return state, problem.New(drover.ProblemConflict, "Review %s ended %s, which is final; start another with `drover review`.", id, state.Ending.Verdict)
	case state.Ending.Verdict != "" && state.Open():
		return state, problem.New(drover.ProblemConflict, "Review %s is ending; use `drover wait %[1]s`, then resume it.", id)
	}
	if err := s.keepEnv(id, caller); err != nil {
		return state, err
	}
	if task := state.Spec.Shares.Task; task != "" && !input.Raise.IsZero() {
		if err := s.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.GrantPool(id, task, input.Raise) }); err != nil {
			return state, err
		}
	}
	if r := s.runs[id]; r != nil {
		return state, r.apply(ctx, input)
	}
	state = reviewrules.Step(state, input, now())
	if err = s.keep(ctx, state); err == nil {
		s.drive(state)
	}
	return state, err
}
