package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
)

const (
	// approvalsSearched bounds the search for a shortened id. If that many approvals match, the caller is
	// asked for more of the id.
	approvalsSearched = 100
)

// Approvals returns the approvals that wait for an answer, oldest first.
func (e *Engine) Approvals(ctx context.Context, within identity.Reach) ([]drover.Approval, error) {
	pending, err := e.opts.Store.PendingApprovals(ctx)
	return append([]drover.Approval{}, reachable(pending, within)...), problem.Store(err)
}

func reachable(approvals []drover.Approval, within identity.Reach) []drover.Approval {
	return slices.DeleteFunc(approvals, func(a drover.Approval) bool { return !within.Covers(a.Session) })
}

// Approval returns the approval whose id starts with ref.
func (e *Engine) Approval(ctx context.Context, ref string, within identity.Reach) (drover.Approval, error) {
	found, err := e.opts.Store.Approvals(ctx, ref, approvalsSearched)
	cutShort := len(found) == approvalsSearched
	switch found = reachable(found, within); {
	case err != nil:
		return drover.Approval{}, problem.Store(err)
	case len(found) == 0 || ref == "":
		return drover.Approval{}, problem.NoApproval(ref)
	case len(found) > 1 || cutShort:
		return drover.Approval{}, problem.SeveralApprovals(ref)
	}
	return found[0], nil
}

// Answer gives an approval its one answer. The same answer again changes nothing,
// so that a request is safe to repeat.
func (e *Engine) Answer(ctx context.Context, ref string, approve bool, note string) (drover.Approval, error) {
	return e.routes.answer(ctx, nil, answerOrder{Ref: ref, Approve: approve, Note: note})
}

func (e *Engine) answerHere(ctx context.Context, in answerOrder) (drover.Approval, error) {
	ref, approve, note, within := in.Ref, in.Approve, in.Note, identity.Reach{All: true}
	approval, err := e.Approval(ctx, ref, within)
	note = strings.TrimSpace(note)
	if err := cmp.Or(err, problem.WithAnswer(approval, approve, note)); err != nil {
		return approval, err
	}
	err = e.decide(ctx, func(b *batch) error {
		return b.stepNamed(approval.Session, session.Answer{ID: approval.ID, Approve: approve, Note: note})
	})
	if err != nil {
		return approval, err
	}
	if approval, err = e.Approval(ctx, string(approval.ID), within); err != nil {
		return approval, err
	}
	given := approve && approval.State == drover.ApprovalApproved || !approve && approval.State == drover.ApprovalDenied
	if !given || string(approval.Note) != note {
		return approval, problem.AnsweredLate(approval)
	}
	return approval, nil
}

// Answer answers an approval that still waits, and refuses any other.
func (tx *Tx) Answer(approval drover.Approval, approve bool, note string) error {
	state, err := tx.Session(approval.Session)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(state.Summary(tx.b.world(state)).Approvals, func(a drover.Approval) bool { return a.ID == approval.ID }) {
		return problem.AnsweredLate(approval)
	}
	return tx.Step(state.Name, session.Answer{ID: approval.ID, Approve: approve, Note: note})
}
