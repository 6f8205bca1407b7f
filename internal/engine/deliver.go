package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

func (r *runner) deliver(ctx context.Context, effect session.Deliver) {
	if r.closing {
		return // Exited will say that this message was never given.
	}
	r.given = effect.ID
	prompt, err := r.compose(ctx, effect)
	if err != nil {
		r.undelivered(rejection.Cause{Kind: drover.RejectedHostFault, Detail: err.Error()})
		return
	}
	r.turn = newTurn(effect, r.engine.config().Continue, time.Now())
	r.conn.Deliver(prompt)
}

func (r *runner) compose(ctx context.Context, effect session.Deliver) (agent.Prompt, error) {
	prompt := agent.Prompt{ID: effect.ID, Text: effect.Words, CompactFirst: effect.CompactFirst}
	if effect.Content == "" {
		return prompt, nil
	}
	content, err := r.engine.opts.Store.Content(ctx, effect.Content)
	prompt.Text += content.Prompt
	for _, attachment := range content.Attachments {
		prompt.Attachments = append(prompt.Attachments, agent.Attachment(attachment))
	}
	return prompt, err
}

func (r *runner) undelivered(cause rejection.Cause) {
	r.log.Warn("message not delivered", "id", r.given, "kind", cause.Kind, "detail", cause.Detail)
	r.endTurn()
	r.tell(session.Undelivered{Cause: cause})
}
