package engine

import (
	"context"

	"github.com/drover-sh/drover/internal/rules/session"
)

// A place is where a session works, and with which agent.
type place struct {
	agent, dir, host string
	inWorktree       bool
}

func placeOf(state session.State) place {
	return place{state.Agent, state.Dir, state.Host, state.Worktree != nil}
}

// placeOf returns where a session works, or [store.ErrNotFound].
func (e *Engine) placeOf(ctx context.Context, name string) (place, error) {
	if at, known := e.table.places.Load(name); known {
		return at.(place), nil
	}
	state, err := e.opts.Store.SessionAlone(ctx, name)
	return placeOf(state), err
}
