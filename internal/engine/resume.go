package engine

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Resume lifts a session's pause or halt, and tries now whatever it waits for.
// Work that a budget halted goes on if there is now room for it.
func (e *Engine) Resume(ctx context.Context, name string, caller *drover.Caller, raise drover.Raise) (drover.Session, error) {
	return e.routes.resume(ctx, caller, resumeOrder{name, raise})
}

func (e *Engine) resumeHere(ctx context.Context, caller *drover.Caller, in resumeOrder) (drover.Session, error) {
	if err := e.resume(ctx, caller, in, func(*batch) {}); err != nil {
		return drover.Session{}, err
	}
	return e.Session(ctx, in.Session)
}

// resume lets along add to its commit.
func (e *Engine) resume(ctx context.Context, caller *drover.Caller, in resumeOrder, along func(*batch)) error {
	if err := normalBudgets(&in.Raise.Budget, &in.Raise.SessionBudget); err != nil {
		return err
	}
	sub, err := e.planTakeUp(ctx, in.Session, caller)
	if err != nil {
		return err
	}
	var takenUp drover.Message
	err = e.decide(ctx, func(b *batch) (err error) {
		if takenUp, err = b.resume(in.Session, in.Raise, sub); err == nil {
			along(b)
		}
		return err
	})
	if err != nil {
		takenUp = drover.Message{}
	}
	if sub.done(takenUp); errors.Is(err, errAlreadyRetried) {
		return e.resume(ctx, caller, in, along)
	} else if takenUp.ID != "" {
		e.retryFollowers(ctx, sub.earlier, caller)
	}
	return err
}

// planTakeUp readies the message that would carry on work which a budget halted.
// Without such work, the submission has only its caller.
func (e *Engine) planTakeUp(ctx context.Context, name string, caller *drover.Caller) (*submission, error) {
	sub := &submission{request: drover.Request{Caller: caller}, token: tokenOf(ctx)}
	state, err := e.opts.Store.SessionAlone(ctx, name)
	if err != nil {
		return nil, sessionError(name, err)
	}
	halt := state.LastHalt()
	if !halt.Halt.Breach.Found() || state.Closed {
		return sub, nil
	}
	if sub.earlier, err = e.storedMessage(ctx, halt.By); err != nil {
		return nil, err
	}
	// It keeps the prompt, for an agent that has lost it and for a retry.
	if sub.content, err = e.opts.Store.Content(ctx, sub.earlier.Root); err != nil {
		return nil, ErrStore(err)
	}
	sub.request = sub.earlier.TermsAgain(e.now())
	sub.request.ID, sub.request.Caller, sub.message.Session = drover.NewMessageID(), caller, name
	return sub, e.planReview(ctx, sub)
}

// resume returns the message that takes halted work up, if any does.
func (b *batch) resume(name string, raise drover.Raise, sub *submission) (takenUp drover.Message, err error) {
	state, err := b.session(name)
	if err != nil {
		return takenUp, sessionError(name, err)
	}
	if state.Closed {
		return takenUp, Problem(drover.ProblemConflict, "Session %s is closed for good; send the work to a new session.", name)
	}
	var halted *session.Message
	if halt := state.LastHalt(); halt.Halt.Breach.Found() {
		if sub.earlier == nil || sub.earlier.ID != halt.By {
			return takenUp, errAlreadyRetried // It was halted a moment ago.
		}
		if halted, err = b.message(halt.By); err != nil {
			return takenUp, ErrStore(err)
		}
	}
	world := b.world(state)
	world.NewID = func() drover.MessageID { return sub.request.ID }
	plan, err := state.PlanResume(raise, halted, world)
	if err != nil {
		return takenUp, Invalid(err)
	}
	if !plan.Budget.IsZero() || !plan.SessionBudget.IsZero() {
		if err := b.checkBudgets(state, plan.Budget, plan.SessionBudget); err != nil {
			return takenUp, err
		}
	}
	if err := b.keepEnv(name, sub.request.Caller); err != nil {
		return takenUp, err
	}
	if plan.TakeUp == nil {
		b.step(state, plan)
		return takenUp, nil
	}
	plan.TakeUp.Digest, plan.TakeUp.Token = sub.content.Digest, sub.token
	b.changes.Contents[sub.request.ID] = sub.content
	b.step(state, plan)
	message := b.changes.Messages[sub.request.ID]
	b.openReview(message, sub)
	b.markRetried(halted, message.ID)
	return message.Message, nil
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
