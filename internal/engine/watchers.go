package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// watchers tell readers when the store is worth reading again. A signal carries
// no data, so a slow reader costs nothing and misses nothing.
type watchers struct {
	mu      sync.Mutex
	byTopic audience[string, struct{}]
	// byMessage sends a message's record when it ends or is retried. A nil record means that the watcher
	// must read the store.
	byMessage audience[drover.MessageID, *session.Message]
	// open has the messages of this host's sessions that were last committed with no outcome and no retry.
	open map[drover.MessageID]struct{}
	// grown is signalled when [watchers.foreign] may have more.
	grown wakeup.Signal
}

// An audience groups channels by what they watch. Each channel buffers one value.
type audience[K comparable, V any] map[K]map[chan V]struct{}

func join[K comparable, V any](mu *sync.Mutex, all *audience[K, V], key K) (notice <-chan V, leave func()) {
	own := make(chan V, 1)
	mu.Lock()
	defer mu.Unlock()
	if *all == nil {
		*all = audience[K, V]{}
	}
	if (*all)[key] == nil {
		(*all)[key] = map[chan V]struct{}{}
	}
	(*all)[key][own] = struct{}{}
	return own, func() {
		mu.Lock()
		defer mu.Unlock()
		if delete((*all)[key], own); len((*all)[key]) == 0 {
			delete(*all, key)
		}
	}
}

// Watch signals each commit that changes a topic, which is a session's name or one of the
// store's Topic constants. Call it before the first read, or a commit in between is missed.
func (e *Engine) Watch(topic string) (changed <-chan struct{}, stop func()) {
	defer e.watchers.grown.Notify()
	return join(&e.watchers.mu, &e.watchers.byTopic, topic)
}

// watchMessage follows one message. Call it before the first read, or a commit in between is missed.
func (w *watchers) watchMessage(id drover.MessageID) (latest <-chan *session.Message, stop func()) {
	if !w.stillOpen(id) {
		defer w.grown.Notify()
	}
	return join(&w.mu, &w.byMessage, id)
}

// stillOpen reports whether a watcher is sure to hear of the message's end.
func (w *watchers) stillOpen(id drover.MessageID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, open := w.open[id]
	return open
}

// foreign returns what is watched, and may change with no commit of this host and no notice.
func (w *watchers) foreign(runsHere func(session string) bool) (topics, messages []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for topic := range w.byTopic {
		if !store.IsFeatureTopic(topic) && !runsHere(topic) {
			topics = append(topics, topic)
		}
	}
	for id := range w.byMessage {
		if _, own := w.open[id]; !own {
			messages = append(messages, string(id))
		}
	}
	return topics, messages
}

func (w *watchers) wake(changes *store.Changes, owns func(session string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, message := range changes.Messages {
		if message.WakesWaiters() {
			delete(w.open, id)
			w.give(id, message)
		} else if owns(message.Session) {
			w.open[id] = struct{}{}
		}
	}
	for topic := range changes.Topics {
		w.signal(topic)
	}
}

func (w *watchers) hear(notice store.ChangeNotice) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if notice.Anything {
		notice.Topics, notice.Messages = slices.Collect(maps.Keys(w.byTopic)), slices.Collect(maps.Keys(w.byMessage))
	}
	for _, id := range notice.Messages {
		w.give(id, nil)
	}
	for _, key := range notice.Topics {
		w.signal(key)
	}
}

func (w *watchers) give(id drover.MessageID, latest *session.Message) {
	for watcher := range w.byMessage[id] {
		select {
		case <-watcher: // It is out of date.
		default:
		}
		watcher <- latest
	}
}

func (w *watchers) signal(topic string) {
	for watcher := range w.byTopic[topic] {
		wakeup.Signal(watcher).Notify()
	}
}
