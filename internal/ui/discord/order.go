package discord

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// An order is a chat message that changes a session. It is carried out on the session's host.
type order struct {
	Verb chat.Verb
	// Of these three, it has the one that its verb needs.
	Request drover.Request
	Session string
	Ruling  chat.Ruling
	Receipt store.ChatChange
}

func (b *bridge) order(ctx context.Context, o order) error {
	_, err := b.carryOut(ctx, nil, o)
	return err
}

// carryOutHere commits an order together with its receipt. Were they apart, a crash could
// have an old stop heard again, and end work that came after it.
func (s *Service) carryOutHere(ctx context.Context, o order) (struct{}, error) {
	return struct{}{}, s.Engine.Update(ctx, func(tx *engine.Tx) error {
		// A host may have carried it out, and gone away before it could say so.
		done, err := tx.Store().ChatReceipt(ctx, o.Receipt.Receipt)
		if done || err != nil {
			return problem.Store(err)
		}
		receipt := o.Receipt
		switch o.Verb {
		case chat.Prompt:
			var message drover.Message
			if message, done, err = tx.Send(o.Request, engine.Source{Origin: drover.OriginPerson}); done {
				return nil
			}
			receipt = receipt.Naming(message.Session)
		case chat.Stop:
			err = tx.Step(o.Session, session.Stop{})
		case chat.Resume:
			err = tx.Resume(o.Session, nil, drover.Raise{})
		default:
			err = tx.Answer(o.Ruling.Approval, o.Ruling.Approve, o.Ruling.Note)
		}
		tx.Changes().Chat = append(tx.Changes().Chat, receipt)
		return err
	})
}

// screen is the part of admission that asks only who wrote a chat message, and to whom.
// One that it turns away is logged and never stored, since anybody can write those.
func (b *bridge) screen(id, author chat.ID, notForUs drover.AdmissionReason) drover.Disposition {
	decision := admission.Decide(admission.Facts{NotForUs: notForUs, Stranger: !slices.Contains(b.AllowedUsers, author), SlotFree: true})
	if decision.Disposition != drover.DispositionRun {
		message := drover.Message{ID: id.Message(), Origin: drover.OriginPerson}
		decision.Stamp(&message, b.Engine.Now())
		b.Log.Info("admission", admission.LogAttrs(message)...)
	}
	return decision.Disposition
}
