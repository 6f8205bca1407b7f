// Package bell tells a goroutine that something is worth another look.
package bell

// A Bell carries no data, so a slow listener costs nothing and misses nothing.
type Bell chan struct{}

// New returns a bell for one listener.
func New() Bell { return make(Bell, 1) }

// Ring never waits: a listener who has yet to hear the last ring needs no other.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
