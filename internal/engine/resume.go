package engine

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Resume lifts a session's pause or halt, and tries now whatever it waits for.
// Work that a budget halted goes on if there is now room for it.
func (e *Engine) Resume(ctx context.Context, name string, caller *drover.Caller, raise drover.Raise) (drover.Session, error) {
	return e.routes.resume(ctx, caller, resumeOrder{name, raise})
}

func (e *Engine) resumeHere(ctx context.Context, caller *drover.Caller, in resumeOrder) (drover.Session, error) {
	name, raise := in.Session, in.Raise
	if err := normalBudgets(&raise.Budget, &raise.SessionBudget); err != nil {
		return drover.Session{}, err
	}
	if err := e.decide(ctx, func(b *batch) error { return b.resume(name, caller, raise, tokenOf(ctx)) }); err != nil {
		return drover.Session{}, err
	}
	return e.Session(ctx, name)
}

func (b *batch) resume(name string, caller *drover.Caller, raise drover.Raise, token session.Token) error {
	state, err := b.session(name)
	if err != nil {
		return sessionError(name, err)
	}
	if state.Closed {
		return Problem(drover.ProblemConflict, "Session %s is closed for good; send the work to a new session.", name)
	}
	var halted *session.Message
	if id := state.LastHalt().By; id != "" {
		if halted, err = b.message(id); err != nil {
			return ErrStore(err)
		}
	}
	plan, err := state.PlanResume(raise, halted, b.world(state))
	if err != nil {
		return Invalid(err)
	}
	if !plan.Budget.IsZero() || !plan.SessionBudget.IsZero() {
		if err := b.checkBudgets(state, plan.Budget, plan.SessionBudget); err != nil {
			return err
		}
	}
	var content store.Content
	if plan.TakeUp != nil {
		// It keeps the prompt, for an agent that has lost it and for a retry.
		if content, err = b.opts.Store.Content(b.ctx, halted.Root); err != nil {
			return ErrStore(err)
		}
	}
	if err := b.keepEnv(name, caller); err != nil {
		return err
	}
	if plan.TakeUp != nil {
		plan.TakeUp.Digest, plan.TakeUp.Token = content.Digest, token
		b.changes.Contents[plan.TakeUp.Message.ID] = content
	}
	b.step(state, plan)
	return nil
}
