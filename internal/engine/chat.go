package engine

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Screen is the part of admission that asks only who wrote a chat message, and
// to whom. One that it turns away is logged and never stored, since anybody can
// write those. One that it lets run goes on as a prompt or as a command.
func (e *Engine) Screen(ctx context.Context, id drover.MessageID, notForUs drover.AdmissionReason, stranger bool) drover.Disposition {
	decision := admission.Decide(admission.Facts{NotForUs: notForUs, Stranger: stranger, SlotFree: true})
	if decision.Disposition != drover.DispositionRun {
		message := drover.Message{ID: id, Origin: drover.OriginPerson, Sender: identity.From(ctx).Actor}
		decision.Stamp(&message, e.now())
		_, _ = e.notRunning(&submission{message: message}, message, nil) // It fails only if it is given an error.
	}
	return decision.Disposition
}

// SendFromChat is Send, and commits a change with the admission. See [store.ChatChange.Naming].
func (e *Engine) SendFromChat(ctx context.Context, request drover.Request, noted store.ChatChange) (drover.Message, error) {
	return e.sendAnywhere(ctx, request, &noted)
}

// StopFromChat is Stop with its receipt. It does not wait for the agent to go.
func (e *Engine) StopFromChat(ctx context.Context, name string, receipt store.ChatChange) error {
	return e.obey(ctx, chatOrder{Verb: chat.Stop, Session: name, Receipt: receipt})
}

// ResumeFromChat is Resume with its receipt.
func (e *Engine) ResumeFromChat(ctx context.Context, name string, receipt store.ChatChange) error {
	return e.obey(ctx, chatOrder{Verb: chat.Resume, Session: name, Receipt: receipt})
}

// AnswerFromChat is Answer with its receipt.
func (e *Engine) AnswerFromChat(ctx context.Context, ruling chat.Ruling, receipt store.ChatChange) error {
	if ruling.Approval.State != drover.ApprovalPending {
		return Problem(drover.ProblemConflict, "%s.", describeEnded(ruling.Approval))
	}
	return e.obey(ctx, chatOrder{Verb: chat.Answer, Session: ruling.Approval.Session, Ruling: ruling, Receipt: receipt})
}

func (e *Engine) obey(ctx context.Context, command chatOrder) error {
	_, err := e.routes.obey(ctx, nil, command)
	return err
}

// obeyHere commits a command together with its receipt. Were they apart, a crash
// could have an old stop heard again, and end work that came after it.
func (e *Engine) obeyHere(ctx context.Context, command chatOrder) (none struct{}, err error) {
	// A host may have obeyed and gone away before it could say so.
	if obeyed, err := e.opts.Store.ChatReceipt(ctx, command.Receipt.Receipt); err != nil {
		return none, ErrStore(err)
	} else if obeyed {
		return none, nil
	}
	receipt := func(b *batch) { b.changes.Chat = append(b.changes.Chat, command.Receipt) }
	if command.Verb == chat.Resume {
		return none, e.resume(ctx, nil, resumeOrder{Session: command.Session}, receipt)
	}
	return none, e.decide(ctx, func(b *batch) (err error) {
		if command.Verb == chat.Stop {
			err = b.stepNamed(command.Session, session.Stop{})
		} else {
			err = b.rule(command.Ruling)
		}
		if err == nil {
			receipt(b)
		}
		return err
	})
}

func (b *batch) rule(ruling chat.Ruling) error {
	approval := ruling.Approval
	state, err := b.session(approval.Session)
	if err != nil {
		return sessionError(approval.Session, err)
	}
	if !slices.ContainsFunc(state.Summary(b.world(state)).Approvals, func(a drover.Approval) bool { return a.ID == approval.ID }) {
		return Problem(drover.ProblemConflict, "Approval %s ended a moment ago, so this answer does not count.", approval.ID)
	}
	b.step(state, session.Answer{ID: approval.ID, Approve: ruling.Approve, Note: ruling.Note})
	return nil
}
