package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

var errAlreadyRetried = errors.New("already retried")

// Retry sends a message's content again under a new id. If a retry of it is
// already open or has completed, that one is returned and nothing is sent. With
// another agent the session moves to that, and the message may still be waiting.
func (e *Engine) Retry(ctx context.Context, ref, agent string, caller *drover.Caller) (drover.Message, error) {
	return e.routes.retry(ctx, caller, retryOrder{ref, agent})
}

func (e *Engine) retryHere(ctx context.Context, caller *drover.Caller, in retryOrder) (drover.Message, error) {
	named, err := e.find(ctx, in.Ref)
	if err != nil {
		return drover.Message{}, err
	}
	if named.Automatic() && named.Origin != drover.OriginRetry {
		return drover.Message{}, problem.RetryOfContinue(named.Message)
	}
	latest, err := e.latestRetry(ctx, named.ID)
	if err != nil {
		return drover.Message{}, err
	}
	request, how, err := e.requestAgain(ctx, latest, in.Agent, caller)
	if err != nil {
		return drover.Message{}, err
	}

	done := latest.Open() || latest.Outcome == drover.OutcomeCompleted
	switch {
	case how.moveTo != "" && how.Role.Review != "":
		return drover.Message{}, problem.Conflict(fmt.Errorf("session %s works for a review, whose settings choose its agent", latest.Session))
	case latest.Open() && how.moveTo != "":
	case done && latest.Root != named.Root:
		return e.view(ctx, latest)
	case latest.Open():
		return drover.Message{}, problem.RetryOfOpen(named.ID)
	case done:
		return drover.Message{}, problem.RetryOfCompleted(named.ID)
	}

	if err := e.addContent(ctx, &request, latest); err != nil {
		return drover.Message{}, err
	}
	message, err := e.send(ctx, request, how)
	if errors.Is(err, errAlreadyRetried) {
		return e.retryHere(ctx, caller, in)
	}
	return message, err
}

func (e *Engine) addContent(ctx context.Context, request *drover.Request, old *session.Message) error {
	content, err := e.opts.Store.Content(ctx, old.Root)
	if err != nil {
		return problem.Store(err)
	}
	if content.Prompt == "" && len(content.Attachments) == 0 {
		return problem.RetryOfBadContent(old.ID)
	}
	request.Prompt = content.Prompt
	for _, attachment := range content.Attachments {
		request.Attachments = append(request.Attachments, drover.Attachment{Name: attachment.Name, Data: attachment.Data})
	}
	return nil
}

// requestAgain rebuilds a message's request for a retry, without its prompt and attachments.
func (e *Engine) requestAgain(ctx context.Context, old *session.Message, agent string, caller *drover.Caller) (drover.Request, sending, error) {
	how, request := sending{Source: Source{Origin: drover.OriginRetry, Merge: old.Merge}, earlier: old}, old.TermsAgain(e.Now())
	request.Session, request.Agent, request.Dir, request.Caller = old.Session, cmp.Or(agent, old.Agent), old.Dir, caller
	request.IfBusy = drover.IfBusyQueue // A retry goes first anyway, and ends no other work.
	state, err := e.opts.Store.SessionAlone(ctx, old.Session)
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = nil
	case err != nil:
		return request, how, problem.Store(err)
	default:
		request.Agent, err = cmp.Or(agent, state.Agent), e.unlessLiveOn(ctx, state.Host)
		if err == nil && request.Agent != state.Agent {
			err = e.planMove(ctx, &how, state, agent, caller)
		}
	}
	if request.Repo != "" || state.Worktree != nil && state.Worktree.Repo != "" {
		request.Dir = "" // That is its host's to choose.
	}
	if request.Agent != old.Agent {
		request.Model = "" // One agent's model means nothing to another.
	}
	return request, how, err
}

// A retryPlan is what a retry does besides being a message. Nothing is changed
// before keep, which is for a retry that is admitted.
type retryPlan struct {
	// state is the session's as the retry finds it.
	state     session.State
	inherits  bool
	carried   *session.Progress
	movedFrom []string
	keep      func()
}

// planRetry plans a retry. For a message that is not one, the plan does nothing.
func (b *batch) planRetry(state session.State, sub *submission) (retryPlan, error) {
	plan := retryPlan{state: state, keep: func() {}}
	if sub.earlier == nil {
		return plan, nil
	}
	old, err := b.message(sub.earlier.ID)
	if err != nil {
		return plan, problem.Store(err)
	} else if old.RetriedAs != "" {
		return plan, errAlreadyRetried
	}
	world, moved := b.world(state), session.Duties{}
	moved.Holds, plan.movedFrom = world.Holds, old.MovedFrom
	if sub.moveTo != "" {
		if err := state.CheckMove(old.ID); err != nil {
			return plan, problem.Conflict(err)
		}
		plan.state, moved = session.Step(state, session.Move{Agent: sub.moveTo, From: old.ID, To: sub.message.ID, Handoff: sub.handoff}, world)
		plan.carried, plan.movedFrom = state.Carried(old), append(slices.Clip(old.MovedFrom), old.Agent)
		plan.inherits = old.DispatchState == drover.DispatchAccepted || old.DispatchState == drover.DispatchUnknown || plan.carried != nil
	}
	plan.inherits = plan.inherits || old.Inherits && old.DispatchState != drover.DispatchAccepted
	plan.keep = func() {
		if b.keepDuties(state, world, moved); !old.Open() {
			b.markRetried(old, sub.message.ID)
		}
	}
	return plan, nil
}

// markRetried links an ended message to its retry, so that those who wait for it follow the retry.
func (b *batch) markRetried(old *session.Message, as drover.MessageID) {
	marked := *old
	marked.RetriedAs = as
	b.changes.Messages[old.ID] = &marked
}

func (e *Engine) latestRetry(ctx context.Context, id drover.MessageID) (*session.Message, error) {
	for {
		message, err := e.storedMessage(ctx, id)
		if err != nil || message.RetriedAs == "" {
			return message, err
		}
		id = message.RetriedAs
	}
}
