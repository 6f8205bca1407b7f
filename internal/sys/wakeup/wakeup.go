// Package wakeup tells a goroutine that something is worth another look.
package wakeup

// A Signal carries no data, so a slow listener holds nobody up and misses nothing.
type Signal chan struct{}

// New returns a signal for one listener.
func New() Signal { return make(Signal, 1) }

// Notify never waits. If the listener has not yet received the last signal, that one stands for this too.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
