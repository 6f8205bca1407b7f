package engine

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Resume lifts a session's pause or halt, and tries now whatever it waits for.
// Work that a budget halted goes on if there is now room for it.
func (e *Engine) Resume(ctx context.Context, name string, caller *drover.Caller, raise drover.Raise) (drover.Session, error) {
	return e.routes.resume(ctx, caller, resumeOrder{name, raise})
}

func (e *Engine) resumeHere(ctx context.Context, caller *drover.Caller, in resumeOrder) (drover.Session, error) {
	if err := e.Update(ctx, func(tx *Tx) error { return tx.Resume(in.Session, caller, in.Raise) }); err != nil {
		return drover.Session{}, err
	}
	return e.Session(ctx, in.Session)
}

// Resume is [Engine.Resume] for a session of this host, within a transaction.
func (tx *Tx) Resume(name string, caller *drover.Caller, raise drover.Raise) error {
	if err := normalBudgets(&raise.Budget, &raise.SessionBudget, &raise.BatchBudget); err != nil {
		return err
	}
	e, key := tx.b.Engine, "resume "+name
	sub, err := tx.draft(key, func(ctx context.Context) (*submission, error) {
		sub, err := e.planTakeUp(ctx, name, caller)
		if err == nil {
			tx.finishers = append(tx.finishers, func(err error) error {
				if sub.done(err); err == nil && sub.admitted {
					e.retryFollowers(ctx, sub.earlier, caller)
				}
				return err
			})
		}
		return sub, err
	})
	if err != nil {
		return err
	}
	if err = tx.change().resume(name, raise, sub); errors.Is(err, errAlreadyRetried) {
		delete(tx.drafts, key)
		return tx.Resume(name, caller, raise)
	}
	return err
}

// planTakeUp readies the message that would carry on work which a budget halted.
// Without such work, the submission has only its caller.
func (e *Engine) planTakeUp(ctx context.Context, name string, caller *drover.Caller) (*submission, error) {
	sub := &submission{request: drover.Request{Caller: caller}, token: tokenOf(ctx)}
	state, err := e.opts.Store.SessionAlone(ctx, name)
	if err != nil {
		return nil, problem.Session(name, err)
	}
	sub.inWorktree = state.Worktree != nil
	halt := state.LastHalt()
	if !halt.Halt.Breach.Found() || state.Closed {
		return sub, nil
	}
	if sub.earlier, err = e.storedMessage(ctx, halt.By); err != nil {
		return nil, err
	}
	// It keeps the prompt, for an agent that has lost it and for a retry.
	if sub.content, err = e.opts.Store.Content(ctx, sub.earlier.Root); err != nil {
		return nil, problem.Store(err)
	}
	sub.request = sub.earlier.TermsAgain(e.Now())
	sub.request.ID, sub.request.Caller, sub.message.Session = drover.NewMessageID(), caller, name
	return sub, e.askFeatures(ctx, sub)
}

func (b *batch) resume(name string, raise drover.Raise, sub *submission) error {
	state, err := b.session(name)
	if err != nil {
		return problem.Session(name, err)
	}
	if state.Closed {
		return problem.Closed(name)
	}
	var halted *session.Message
	if halt := state.LastHalt(); halt.Halt.Breach.Found() {
		if sub.earlier == nil || sub.earlier.ID != halt.By {
			return errAlreadyRetried // It was halted a moment ago.
		}
		if halted, err = b.message(halt.By); err != nil {
			return problem.Store(err)
		}
	}
	world := b.world(state)
	world.NewID = func() drover.MessageID { return sub.request.ID }
	plan, err := state.PlanResume(raise, halted, world)
	if err != nil {
		return problem.Invalid(err)
	}
	if !plan.Budget.IsZero() || !plan.SessionBudget.IsZero() || !plan.BatchBudget.IsZero() {
		if err := b.checkBudgets(state, plan.Budget, plan.SessionBudget, budget.Totals{Batch: budget.Total{Limit: plan.BatchBudget}}); err != nil {
			return err
		}
	}
	if err := b.keepEnv(name, sub.request.Caller); err != nil {
		return err
	}
	if plan.TakeUp == nil {
		b.step(state, plan)
		return nil
	}
	plan.TakeUp.Digest, plan.TakeUp.Token = sub.content.Digest, sub.token
	b.changes.Contents[sub.request.ID] = sub.content
	b.step(state, plan)
	message := b.changes.Messages[sub.request.ID]
	b.admitCompanions(sub, message)
	b.markRetried(halted, message.ID)
	return nil
}

// retryFollowers sends again the messages that a halt turned away, and those that came after them.
// One that cannot be sent stays in the report, with its own command.
func (e *Engine) retryFollowers(ctx context.Context, halted *session.Message, caller *drover.Caller) {
	refused, _ := e.opts.Store.RefusedSince(ctx, *halted.EndedAt)
	sender, revived := identity.From(ctx), map[drover.MessageID]bool{halted.Root: true}
	for _, message := range refused {
		if revived[message.After] && message.RetriedAs == "" && (sender.Token == "" || sender.Reach(drover.ScopeSend).Covers(message.Session)) {
			_, err := e.Retry(ctx, string(message.ID), "", caller)
			revived[message.ID] = err == nil
		}
	}
}
