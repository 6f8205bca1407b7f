package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A delivery has its content at hand if that came in the same commit.
type delivery struct {
	session.Deliver
	content store.Content
	atHand  bool
}

func (r *runner) deliver(ctx context.Context, effect delivery) {
	if r.closing {
		return // Exited will say that this message was never given.
	}
	r.given = effect.ID
	prompt, err := r.compose(ctx, effect)
	if err != nil {
		r.undelivered(rejection.Cause{Kind: drover.RejectedHostFault, Detail: err.Error()})
		return
	}
	r.turn = newTurn(effect.Deliver, r.engine.config().Continue, time.Now())
	r.hints.told.Clear()
	r.conn.Deliver(prompt)
}

func (r *runner) compose(ctx context.Context, effect delivery) (_ agent.Prompt, err error) {
	prompt := agent.Prompt{ID: effect.ID, Text: effect.Words, CompactFirst: effect.CompactFirst}
	if effect.Content == "" {
		return prompt, nil
	}
	content := effect.content
	if !effect.atHand {
		content, err = r.readContent(ctx, effect.Content)
	}
	prompt.Text += content.Prompt
	for _, attachment := range content.Attachments {
		prompt.Attachments = append(prompt.Attachments, agent.Attachment(attachment))
	}
	return prompt, err
}

// readContent waits for a database that is away, which is no reason to reject a message.
func (r *runner) readContent(ctx context.Context, id drover.MessageID) (store.Content, error) {
	for {
		content, err := r.engine.opts.Store.Content(ctx, id)
		if !store.IsAway(err) {
			return content, err
		}
		if sleep.For(ctx, recheckEvery) != nil {
			return content, err
		}
	}
}

func (r *runner) undelivered(cause rejection.Cause) {
	r.log.Warn("message not delivered", "id", r.given, "kind", cause.Kind, "detail", cause.Detail)
	r.endTurn()
	r.tell(session.Undelivered{Cause: cause})
}
