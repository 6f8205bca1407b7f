package engine

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

var errAlreadyRetried = errors.New("already retried")

// Retry sends a message's content again under a new id. If a retry of it is
// already open or has completed, that one is returned and nothing is sent.
func (e *Engine) Retry(ctx context.Context, ref string, caller *drover.Caller) (drover.Message, error) {
	named, err := e.find(ctx, ref)
	if err != nil {
		return drover.Message{}, err
	}
	if named.Origin == drover.OriginContinue && named.Automatic() {
		return drover.Message{}, Problem(drover.ProblemConflict,
			"Message %s is an automatic continue; use `drover retry %s` for the message that it continued.", named.ID, named.ContinueOf)
	}
	latest, err := e.latestRetry(ctx, named.ID)
	if err != nil {
		return drover.Message{}, err
	}
	done := latest.Open() || latest.Outcome == drover.OutcomeCompleted
	switch {
	case done && latest.Root != named.Root:
		return e.view(ctx, latest)
	case latest.Open():
		return drover.Message{}, Problem(drover.ProblemConflict, "Message %s is still open; wait for it, or `drover cancel` it first.", named.ID)
	case done:
		return drover.Message{}, Problem(drover.ProblemConflict, "Message %s completed, so there is nothing to retry; send a new message.", named.ID)
	}

	content, err := e.opts.Store.Content(ctx, latest.Root)
	if err != nil {
		return drover.Message{}, ErrStore(err)
	}
	if content.Prompt == "" && len(content.Attachments) == 0 {
		return drover.Message{}, Problem(drover.ProblemConflict,
			"Message %s was rejected for its content, which a retry would not change; send a corrected one.", named.ID)
	}
	request := drover.Request{
		Session: latest.Session, Agent: latest.Agent, Dir: latest.Dir, Model: string(latest.Model),
		Policy: latest.Policy, Budget: latest.Budget, Prompt: content.Prompt, Caller: caller,
	}
	for _, attachment := range content.Attachments {
		request.Attachments = append(request.Attachments, drover.Attachment{Name: attachment.Name, Data: attachment.Data})
	}
	message, err := e.send(ctx, request, sending{origin: drover.OriginRetry, retryOf: latest.ID})
	if errors.Is(err, errAlreadyRetried) {
		return e.Retry(ctx, ref, caller)
	}
	return message, err
}

// retriedBy returns the message that a retry replaces, marked as such, or nil
// if this is no retry.
func (b *batch) retriedBy(retry drover.Message) (*session.Message, error) {
	if retry.RetryOf == "" {
		return nil, nil
	}
	old, err := b.message(retry.RetryOf)
	if err != nil {
		return nil, ErrStore(err)
	}
	if old.RetriedAs != "" {
		return nil, errAlreadyRetried
	}
	marked := *old
	marked.RetriedAs = retry.ID
	return &marked, nil
}

func (e *Engine) latestRetry(ctx context.Context, id drover.MessageID) (*session.Message, error) {
	for {
		message, err := e.opts.Store.Message(ctx, id)
		if err != nil {
			return nil, ErrStore(err)
		}
		if message.RetriedAs == "" {
			return message, nil
		}
		id = message.RetriedAs
	}
}
