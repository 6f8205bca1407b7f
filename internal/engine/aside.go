package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
)

// Live is what the loop has in hand, of which the store may not know yet.
type Live struct {
	// Turn is the one to write in, in a fleet.
	Turn *store.Tx
	// Sessions has those with open work, a process, or a change that is not on disk.
	Sessions map[string]bool
	// Messages has the queued and the changed, and Reviews and Schedules the changed.
	Messages  []*session.Message
	Reviews   []reviewrules.State
	Schedules []schedulerules.State
}

// Aside runs a short transaction of the caller's own between two decisions, so that
// none rests on what it removes. It must leave alone whatever is live.
func (e *Engine) Aside(ctx context.Context, transact func(Live) error) error {
	err := e.decide(ctx, func(b *batch) error { return transact(b.live()) })
	e.watchers.wake(&store.Changes{Events: []drover.Event{{Session: DaemonTrail}}})
	return err
}

func (b *batch) live() Live {
	live := Live{
		Turn: b.turn, Sessions: map[string]bool{},
		Messages: slices.Collect(maps.Values(b.changes.Messages)), Reviews: slices.Collect(maps.Values(b.changes.Reviews)),
	}
	for name, state := range b.table.sessions {
		live.Sessions[name], live.Messages = true, append(live.Messages, state.Queue...)
	}
	for _, event := range b.changes.Events {
		live.Sessions[event.Session] = true
	}
	for _, state := range b.changes.Schedules {
		if state != nil {
			live.Schedules = append(live.Schedules, *state)
		}
	}
	return live
}

// CloseIfUnused is [Engine.Close] for a session that has not changed since a time,
// and leaves any other as it is.
func (e *Engine) CloseIfUnused(ctx context.Context, name string, since time.Time) (closed bool, err error) {
	return e.routes.closeUnused(ctx, nil, unusedOrder{name, since})
}

func (e *Engine) closeUnusedHere(ctx context.Context, in unusedOrder) (closed bool, err error) {
	name, since := in.Session, in.Since
	err = e.decide(ctx, func(b *batch) error {
		stored, err := b.opts.Store.Session(b.ctx, name)
		if err != nil {
			return sessionError(name, err)
		}
		if _, changed := b.changes.Sessions[name]; changed || stored.Busy() || !stored.UpdatedAt.Before(since) {
			return nil
		}
		closed = true
		return b.stepNamed(name, session.Close{})
	})
	if err != nil || !closed {
		return false, err
	}
	_, err = e.Close(ctx, name)
	return err == nil, err
}
