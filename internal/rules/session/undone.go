package session

import "github.com/drover-sh/drover"

// Undone follows an undo of some messages that have ended, or with Redo its reversal.
type Undone struct {
	Messages []*Message
	Redo     bool
}

func (in Undone) apply(s *step) {
	sentence := "Its changes were undone."
	if in.Redo {
		sentence = "Its changes were brought back."
	}
	for _, message := range in.Messages {
		changes := drover.Changes{}
		if message.Changes != nil {
			changes = *message.Changes
		}
		changes.Undone = !in.Redo
		s.edit(message).Changes = &changes
		s.recordAbout(message, drover.Event{Type: drover.EventNotice, Text: sentence, Actor: s.world.Actor})
	}
}

// IsUndone reports whether the message's changes are taken back.
func (m Message) IsUndone() bool { return m.Changes != nil && m.Changes.Undone }
