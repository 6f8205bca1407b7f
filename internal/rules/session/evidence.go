package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// LateEvidence is what an agent's history says about a message that has already ended, and so is no longer
// part of the session's state.
type LateEvidence struct {
	ID       drover.MessageID
	Evidence recovery.Evidence
}

// Revise returns the message with its dispatch state settled. Its outcome stays.
func (e LateEvidence) Revise(message Message, now time.Time) (*Message, drover.Event) {
	message.DispatchState = drover.DispatchAccepted
	if e.Evidence == recovery.Absent {
		rejection.Write(&message.Message, rejection.Cause{Kind: drover.RejectedNotDelivered})
	}
	event := about(&message, dispatchEvent(&message))
	event.Time, event.Session = now, message.Session
	return &message, event
}
