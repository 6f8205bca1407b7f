package engine

import (
	"context"
	"errors"
	"iter"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

const eventsPerRead = 256

// Wait returns a message, or its latest retry, once that has an outcome.
func (e *Engine) Wait(ctx context.Context, ref string) (drover.Message, error) {
	id := drover.MessageID(ref)
	if !e.watchers.stillOpen(id) {
		var err error
		if id, err = e.findID(ctx, ref); err != nil {
			return drover.Message{}, err
		}
	}
	for {
		message, err := e.awaitEnd(ctx, id, true)
		if err != nil {
			return drover.Message{}, err
		} else if id = message.RetriedAs; id == "" {
			return message.Message, nil
		}
	}
}

// awaitEnd returns a message once it has an outcome or, with orRetry, once it has been retried.
func (e *Engine) awaitEnd(ctx context.Context, id drover.MessageID, orRetry bool) (message *session.Message, err error) {
	latest, stop := e.watchers.watchMessage(id)
	defer stop()
	for look := !e.watchers.stillOpen(id); ; look = message == nil {
		if look {
			if message, err = e.storedMessage(ctx, id); err != nil {
				return nil, err
			}
		}
		if message != nil && (!message.Open() || orRetry && message.RetriedAs != "") {
			return message, nil
		}
		select {
		case message = <-latest:
		case <-e.stopped:
			return nil, e.Cluster.errStopped()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Events checks a query, and returns its events in pages. The first page comes
// at once and may be empty, so that a caller can tell a bad query from silence.
func (e *Engine) Events(ctx context.Context, query drover.EventQuery) iter.Seq2[[]drover.Event, error] {
	return func(yield func([]drover.Event, error) bool) {
		filter, err := e.filterFor(ctx, query)
		if err != nil {
			yield(nil, err)
			return
		}
		changed, stop := e.Watch(filter.Session)
		defer stop()
		for {
			page, err := e.opts.Store.Events(ctx, filter, eventsPerRead)
			if errors.Is(err, store.ErrBadCursor) {
				err = problem.BadCursor(filter.After)
			} else if err != nil {
				err = problem.Store(err)
			}
			if !yield(page, err) || err != nil {
				return
			}
			if len(page) > 0 {
				filter.After = page[len(page)-1].Cursor
			}
			if len(page) == eventsPerRead {
				continue
			}
			if !query.Follow {
				return
			}
			select {
			case <-changed:
				continue
			case <-e.stopped:
				yield(nil, e.Cluster.errStopped())
			case <-ctx.Done():
				yield(nil, ctx.Err())
			}
			return
		}
	}
}

func (e *Engine) filterFor(ctx context.Context, query drover.EventQuery) (store.EventFilter, error) {
	filter := store.EventFilter{Session: query.Session, After: query.After}
	switch {
	case query.Message != "":
		message, err := e.find(ctx, string(query.Message))
		if err != nil {
			return filter, err
		}
		filter.Session, filter.Message = message.Session, message.Root
	case query.Session != "":
		if _, err := e.placeOf(ctx, query.Session); err != nil {
			return filter, problem.Session(query.Session, err)
		}
	}
	return filter, nil
}

// Latest returns a message, or its latest retry, as it is now.
func (e *Engine) Latest(ctx context.Context, id drover.MessageID) (drover.Message, error) {
	message, err := e.latestRetry(ctx, id)
	if err != nil {
		return drover.Message{}, err
	}
	return e.view(ctx, message)
}
