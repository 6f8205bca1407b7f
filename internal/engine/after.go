package engine

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/identity"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// findBefore gives a request the whole id of the message that it comes after, and
// returns that message's session.
func (e *Engine) findBefore(ctx context.Context, request *drover.Request) (session.State, error) {
	within := identity.Reach{All: true}
	if caller := identity.From(ctx); caller.Token != "" {
		within = caller.Reach(drover.ScopeSend)
	}
	switch {
	case request.After == request.ID:
		return session.State{}, Problem(drover.ProblemInvalidRequest,
			"Message %s cannot come after itself, since that is a cycle; give --after the id of an earlier message.", request.ID)
	case request.IfBusy == drover.IfBusyInterrupt:
		return session.State{}, Problem(drover.ProblemInvalidRequest,
			"A message that interrupts goes ahead of earlier ones, so with --after it could close a cycle; leave one of the two out.")
	}
	id, name, err := e.FindMessage(ctx, string(request.After), within)
	if problem, ok := errors.AsType[*drover.Problem](err); ok && problem.Code == drover.ProblemNotFound {
		return session.State{}, Problem(drover.ProblemInvalidRequest,
			"No message has the id %q; --after names one that was sent earlier, which also rules out a cycle.", request.After)
	} else if err != nil {
		return session.State{}, err
	}
	request.After = drover.MessageID(id)
	state, err := e.opts.Store.SessionAlone(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // A message that was turned away has none.
		return state, ErrStore(err)
	}
	return state, nil
}

// latest follows a message's retries, as far as follow allows.
func (b *batch) latest(id drover.MessageID, follow func(*session.Message) bool) (*session.Message, error) {
	for {
		message, err := b.message(id)
		if err != nil || message.RetriedAs == "" || !follow(message) {
			return message, err
		}
		id = message.RetriedAs
	}
}

// noteOrder keeps track of who comes after whom, for a message that has changed.
func (b *batch) noteOrder(message *session.Message) {
	if !message.Open() && len(b.table.followers[message.ID]) > 0 {
		b.ended = append(b.ended, message)
	}
	b.table.noteFollower(message)
}

// look has the followers told of each message that a loaded session waits for in vain.
// In a fleet, another host may have ended it.
func (b *batch) look(name string) error {
	for _, message := range b.table.sessions[name].Queue {
		if !message.Awaits {
			continue
		}
		before, err := b.message(message.After)
		if err != nil {
			return err
		}
		if b.table.noteFollower(message); !before.Open() {
			b.ended = append(b.ended, before)
		}
	}
	return nil
}

// tellFollowers runs between steps, so that no caller holds a state that it changes.
func (b *batch) tellFollowers() {
	for ; len(b.ended) > 0; b.ended = b.ended[1:] {
		ended := b.ended[0]
		latest, err := b.latest(ended.ID, func(m *session.Message) bool { return m.Open() || m.Outcome == drover.OutcomeSuperseded })
		if err != nil {
			latest = ended
		}
		for name := range b.table.followers[ended.ID] {
			if state, open := b.table.sessions[name]; open {
				b.step(state, session.Preceded{ID: ended.ID, Latest: latest.Message})
			}
		}
	}
}

func (t *table) noteFollower(message *session.Message) {
	if message.Awaits && message.Open() {
		t.followers.add(message.After, message.Session)
	}
}
