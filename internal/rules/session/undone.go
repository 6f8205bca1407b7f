package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

// Undone follows an undo of some messages that have ended, or with Redo its reversal.
type Undone struct {
	Messages []*Message
	Redo     bool
}

// The notices are the session's, since an outcome is the last event of its message.
func (in Undone) apply(s *step) {
	verb := "undone"
	if in.Redo {
		verb = "brought back"
	}
	for _, message := range in.Messages {
		changes := drover.Changes{}
		if message.Changes != nil {
			changes = *message.Changes
		}
		changes.Undone = !in.Redo
		s.edit(message).Changes = &changes
		s.record(drover.Event{Type: drover.EventNotice, Text: fmt.Sprintf("The changes of message %s were %s.", message.ID, verb), Actor: s.world.Actor})
	}
}

// IsUndone reports whether the message's changes are taken back.
func (m Message) IsUndone() bool { return m.Changes != nil && m.Changes.Undone }
