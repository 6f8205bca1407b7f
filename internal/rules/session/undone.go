package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

// Undone records a request to undo, redo or keep the changes of messages that have ended.
type Undone struct {
	Messages []*Message
	drover.UndoRequest
}

// apply gives its notices to the session, since an outcome must stay the last event of its message.
func (in Undone) apply(s *step) {
	for _, message := range in.Messages {
		changes := drover.Changes{}
		if message.Changes != nil {
			changes = *message.Changes
		}
		verb := "undone"
		switch {
		case in.Keep:
			verb, changes.Kept = "accepted", true
		case in.Redo:
			verb, changes.Undone = "brought back", false
		default:
			changes.Undone = true
		}
		s.edit(message).Changes = &changes
		s.record(drover.Event{Type: drover.EventNotice, Text: fmt.Sprintf("The changes of message %s were %s.", message.ID, verb), Actor: s.world.Actor})
	}
}

// IsUndone reports whether the message's changes are taken back.
func (m Message) IsUndone() bool { return m.Changes != nil && m.Changes.Undone }
