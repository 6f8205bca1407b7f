package engine

import (
	"context"
	"sync"

	"github.com/drover-sh/drover/internal/rules/session"
)

// A place is where a session works, and with which agent.
type place struct{ agent, dir, host string }

func placeOf(state session.State) place { return place{state.Agent, state.Dir, state.Host} }

// places caches the place of each committed session in the table, for goroutines other than the loop. It
// saves each send a read of the store.
type places struct {
	mu     sync.RWMutex
	byName map[string]place
}

func (p *places) set(name string, at place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byName[name] = at
}

func (p *places) forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byName, name)
}

// placeOf returns where a session works, or [store.ErrNotFound].
func (e *Engine) placeOf(ctx context.Context, name string) (place, error) {
	p := &e.table.places
	p.mu.RLock()
	at, known := p.byName[name]
	p.mu.RUnlock()
	if known {
		return at, nil
	}
	state, err := e.opts.Store.SessionAlone(ctx, name)
	return placeOf(state), err
}
