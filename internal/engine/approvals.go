package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
)

const (
	maxNoteBytes = 16 << 10
	// approvalsSearched is enough for a prefix to be told unique among those of
	// a few sessions. Beyond it, the caller is asked for more of the id.
	approvalsSearched = 100
)

// Approvals returns those that wait for an answer, oldest first.
func (e *Engine) Approvals(ctx context.Context, within identity.Reach) ([]drover.Approval, error) {
	pending, err := e.opts.Store.PendingApprovals(ctx)
	if err != nil {
		return nil, ErrStore(err)
	}
	return append([]drover.Approval{}, reachable(pending, within)...), nil
}

func reachable(approvals []drover.Approval, within identity.Reach) []drover.Approval {
	return slices.DeleteFunc(approvals, func(a drover.Approval) bool { return !within.Covers(a.Session) })
}

// Approval returns the one whose id starts with ref.
func (e *Engine) Approval(ctx context.Context, ref string, within identity.Reach) (drover.Approval, error) {
	found, err := e.opts.Store.Approvals(ctx, ref, approvalsSearched)
	cutShort := len(found) == approvalsSearched
	switch found = reachable(found, within); {
	case err != nil:
		return drover.Approval{}, ErrStore(err)
	case len(found) == 0 || ref == "":
		return drover.Approval{}, Problem(drover.ProblemNotFound, "No approval has the id %.40q; `drover approve` lists those that wait.", ref)
	case len(found) > 1 || cutShort:
		return drover.Approval{}, Problem(drover.ProblemConflict, "Several approvals' ids start with %q; give more of it.", ref)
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
	switch note = strings.TrimSpace(note); {
	case err != nil:
		return approval, err
	case len(note) > maxNoteBytes:
		return approval, Problem(drover.ProblemTooLarge, "The note is longer than %d KiB; shorten it, and send the rest as a message.", maxNoteBytes>>10)
	case approval.Question && approve && note == "" && approval.State == drover.ApprovalPending:
		return approval, Problem(drover.ProblemInvalidRequest, "This is a question; answer it with `drover approve %s -m ANSWER`.", approval.ID)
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
		return approval, Problem(drover.ProblemConflict, "%s; to steer the agent now, send it a message.", describeEnded(approval))
	}
	return approval, nil
}

func describeEnded(approval drover.Approval) string {
	switch id := string(approval.ID); approval.State {
	case drover.ApprovalExpired:
		return "Approval " + id + " passed its deadline, and the call was denied"
	case drover.ApprovalWithdrawn:
		return "Approval " + id + " was withdrawn, since the agent no longer waits for it"
	default:
		return "Approval " + id + " was already " + string(approval.State) + " by " + string(approval.By) + ", and the first answer stands"
	}
}
