package runner

import (
	"context"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A Delivery is the effect that hands a message to the agent. AtHand is set if Content is filled in, and
// otherwise the runner reads it from the store.
type Delivery struct {
	session.Deliver
	Content store.Content
	AtHand  bool
}

func (r *Runner) deliver(ctx context.Context, effect Delivery) {
	if r.closing {
		return // Exited will say that this message was never given.
	}
	r.given = effect.ID
	prompt, err := r.compose(ctx, effect)
	if err != nil {
		r.undelivered(rejection.Cause{Kind: drover.RejectedHostFault, Detail: err.Error()})
		return
	}
	r.turn = newTurn(effect.Deliver, r.host.Config().Continue, time.Now())
	r.hints.told.Clear()
	r.conn.Deliver(prompt)
}

func (r *Runner) compose(ctx context.Context, effect Delivery) (_ agent.Prompt, err error) {
	prompt := agent.Prompt{ID: effect.ID, Text: effect.Words, CompactFirst: effect.CompactFirst}
	var content store.Content
	switch {
	case effect.Deliver.Content == "":
	case effect.AtHand:
		content = effect.Content
	default:
		content, err = r.readContent(ctx, effect.Deliver.Content)
	}
	if prompt.Text += content.Prompt; effect.Afterword != "" {
		prompt.Text = strings.TrimSpace(prompt.Text + "\n\n" + effect.Afterword)
	}
	for _, attachment := range content.Attachments {
		prompt.Attachments = append(prompt.Attachments, agent.Attachment(attachment))
	}
	return prompt, err
}

// readContent waits for a database that is away, which is no reason to reject a message.
func (r *Runner) readContent(ctx context.Context, id drover.MessageID) (store.Content, error) {
	for {
		content, err := r.host.Content(ctx, id)
		if !store.IsAway(err) {
			return content, err
		}
		if sleep.For(ctx, time.Second) != nil {
			return content, err
		}
	}
}

func (r *Runner) undelivered(cause rejection.Cause) {
	r.log.Warn("message not delivered", "id", r.given, "kind", cause.Kind, "detail", cause.Detail)
	r.endTurn()
	r.tell(session.Undelivered{Cause: cause})
}
