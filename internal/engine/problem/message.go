package problem

import (
	"strings"

	"github.com/drover-sh/drover"
)

const (
	idsToSuggest = 3
	maxNoteBytes = 16 << 10
)

// NoMessage is for an id that names no message.
func NoMessage(ref string) error {
	return New(drover.ProblemNotFound, "No message has the id %.140q; `drover status SESSION` lists a session's messages.", ref)
}

// SeveralIDs is for the start of an id that fits more than one.
func SeveralIDs(ref string, ids []string) error {
	return conflict("Several ids start with %q, such as %s; give more of it.", ref, strings.Join(ids[:min(len(ids), idsToSuggest)], ", "))
}

// A ReusedID is the error of a message whose id belongs to a different one.
type ReusedID struct{ *drover.Problem }

func (r ReusedID) Unwrap() error { return r.Problem }

// IDReused names the term in which the two messages differ, or with "" their content.
func IDReused(id drover.MessageID, term string) error {
	how := "for other content"
	if term != "" {
		how = "with other options (" + term + ")"
	}
	return ReusedID{New(drover.ProblemConflict, "The id %q was already used %s; send this with a new id.", id, how)}
}

// RetryOfContinue is for a retry of a message that drover sent by itself.
func RetryOfContinue(message drover.Message) error {
	return conflict("Message %s is an automatic continue; use `drover retry %s` for the message that it continued.", message.ID, message.ContinueOf)
}

// RetryOfOpen is for a retry of a message that has not ended.
func RetryOfOpen(id drover.MessageID) error {
	return conflict("Message %s is still open; wait for it, use `drover cancel %[1]s` first, or move it to another agent with -a.", id)
}

// RetryOfCompleted is for a retry of a message that needs none.
func RetryOfCompleted(id drover.MessageID) error {
	return conflict("Message %s completed, so there is nothing to retry; send a new message.", id)
}

// RetryOfBadContent is for a retry that would be rejected again.
func RetryOfBadContent(id drover.MessageID) error {
	return conflict("Message %s was rejected for its content, which a retry would not change; send a corrected one.", id)
}

// NoApproval is for an id that names no approval.
func NoApproval(ref string) error {
	return New(drover.ProblemNotFound, "No approval has the id %.40q; `drover approve` lists those that wait.", ref)
}

// SeveralApprovals is for the start of an id that fits more than one.
func SeveralApprovals(ref string) error {
	return conflict("Several approvals' ids start with %q; give more of it.", ref)
}

// WithAnswer checks an answer to an approval.
func WithAnswer(approval drover.Approval, approve bool, note string) error {
	switch {
	case len(note) > maxNoteBytes:
		return New(drover.ProblemTooLarge, "The note is longer than %d KiB; shorten it, and send the rest as a message.", maxNoteBytes>>10)
	case approval.Question && approve && note == "" && approval.State == drover.ApprovalPending:
		return invalid("This is a question; answer it with `drover approve %s -m ANSWER`.", approval.ID)
	}
	return nil
}

// AnsweredLate is for an answer to an approval that has ended.
func AnsweredLate(approval drover.Approval) error {
	const next = "; to steer the agent now, send it a message."
	switch approval.State {
	case drover.ApprovalPending:
		return conflict("Approval %s ended a moment ago, so this answer does not count.", approval.ID)
	case drover.ApprovalExpired:
		return conflict("Approval %s passed its deadline, and the call was denied"+next, approval.ID)
	case drover.ApprovalWithdrawn:
		return conflict("Approval %s was withdrawn, since the agent no longer waits for it"+next, approval.ID)
	default:
		return conflict("Approval %s was already %s by %s, and the first answer stands"+next, approval.ID, approval.State, approval.By)
	}
}
