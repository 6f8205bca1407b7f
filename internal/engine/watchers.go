package engine

import (
	"sync"

	"github.com/drover-sh/drover/internal/store"
)

// anySession is the key of those who watch all sessions.
const anySession = ""

// watchers tell readers when the store is worth reading again. A signal carries
// no data, so a slow reader costs nothing and misses nothing.
type watchers struct {
	mu        sync.Mutex
	bySession map[string]map[chan struct{}]struct{}
}

// Watch signals commits that add to a session's events, or for "" any that a
// person could see. It must be called before the first read.
func (e *Engine) Watch(session string) (changed <-chan struct{}, stop func()) {
	return e.watchers.watch(session)
}

// watch must be called before the first read, or a commit could slip between.
func (w *watchers) watch(session string) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bySession == nil {
		w.bySession = map[string]map[chan struct{}]struct{}{}
	}
	if w.bySession[session] == nil {
		w.bySession[session] = map[chan struct{}]struct{}{}
	}
	w.bySession[session][signal] = struct{}{}

	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.bySession[session], signal)
		if len(w.bySession[session]) == 0 {
			delete(w.bySession, session)
		}
	}
}

func (w *watchers) wake(changes *store.Changes) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range changes.Events {
		w.signal(event.Session)
	}
	if len(changes.Events)+len(changes.Reviews)+len(changes.Schedules)+len(changes.Holds) > 0 {
		w.signal(anySession)
	}
}

func (w *watchers) signal(session string) {
	for watcher := range w.bySession[session] {
		signal(watcher)
	}
}

// signal never waits: a channel that is full has been told already.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
