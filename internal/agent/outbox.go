package agent

import "sync"

// An Outbox is the sending side of [Conn.Events]. It keeps [Exited] last,
// whichever goroutines emit.
type Outbox struct {
	events chan Event

	mu       sync.Mutex
	finished bool
}

// NewOutbox returns an empty outbox.
func NewOutbox() *Outbox { return &Outbox{events: make(chan Event, 64)} }

// Events is the receiving side.
func (o *Outbox) Events() <-chan Event { return o.events }

// Emit blocks while the outbox is full, so that a fast agent waits for the
// store instead of filling memory. After Finish it does nothing.
func (o *Outbox) Emit(event Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finished {
		o.events <- event
	}
}

// Finish emits the last event and closes the channel.
func (o *Outbox) Finish(exit Exited) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finished {
		o.finished = true
		o.events <- exit
		close(o.events)
	}
}
