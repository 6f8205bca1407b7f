package reviewrules

import (
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// An Input is something that happened to a review.
type Input interface{ apply(s *step) }

// These inputs come from people, and from the clock.
type (
	// Stop ends the review, in a way that a resume can undo.
	Stop struct{}
	// Alarm is sent when [State.Deadline] has come.
	Alarm struct{}
	// Resume takes up a review whose [Ending] allows it.
	Resume struct {
		Sender Sender
		Raise  drover.Budget
	}
)

// These inputs report on a [Work] duty.
type (
	// Progress reports on a job's message that has no outcome yet.
	Progress struct {
		Message drover.MessageID
		Waiting bool
		// Failures counts its transient failures so far.
		Failures int
	}
	// Answered has a job's message with its outcome.
	Answered struct {
		Message drover.MessageID
		Result  drover.Message
		// Dir is where the agent worked. It is stripped from the paths in the answer.
		Dir string
		// Masker, if set, hides secrets in all that the review keeps of the answer.
		Masker *strings.Replacer
	}
)

// These inputs are the results of an [Operation]. Each is named after its phase.
type (
	// Failed means that an operation could not be done, or that Message could not be sent.
	Failed struct {
		Phase   Phase
		Message drover.MessageID
		Detail  string
	}
	// Awaited means that the message under review has ended, and Target is its work. If there is no
	// Target, Detail says why.
	Awaited struct {
		Outcome drover.Outcome
		Target  Target
		Detail  string
		LeftOut []drover.LeftOut
		// Room is what the message left of the budgets that it was sent with, and Spent is what it used.
		Room  drover.Budget
		Spent drover.Usage
		// Needless is a sentence that says why there is nothing to review, although the agent has answered.
		Needless string
		// Next is the review of a retry that took the message's place.
		Next drover.ReviewID
	}
	// Surveyed is the target as a round finds it.
	Surveyed struct {
		Head, Base string
		// Parts is how many prompts the diff takes. It is zero for an empty one.
		Parts, Bytes, Files int
		Angles              []string
		// Binary has the files whose changes the diff does not show.
		Binary  []string
		LeftOut []drover.LeftOut
		Pull    *drover.PullRequest
		Threads []Thread
		Spent   budget.Spend
	}
	// Reread is the target's head after the judge has spoken.
	Reread struct{ Head string }
	// Posted has the pull request's threads after this round's review is on it.
	Posted struct{ Threads []Thread }
	// Inspected is what git says of the fixer's worktree.
	Inspected struct {
		Head string
		// Committed is the latest commit that drover made of what the fixer left uncommitted.
		Committed string
		// Descends is set if the reviewed head is in Head.
		Descends bool
		// Tracked and Untracked are set by what drover could not commit.
		Tracked, Untracked bool
		// LeftOut has what drover holds back of the fixer's work, committed or not.
		LeftOut []drover.LeftOut
		// Commits maps each commit that the fixer claimed to its full id, if it is in Head and not in the
		// reviewed head.
		Commits       map[string]string
		Before, After []Blob
	}
	// Verified is how the verify command ended. Ending is a clause such as "exit status 1".
	Verified struct {
		Passed         bool
		Ending, Output string
	}
	// Landed is the target's head as read again after the fixes were put on it.
	Landed struct {
		Head string
		// Contained has the fixing commits that are in Head, and not in the reviewed one.
		Contained map[string]bool
		// Moved and Refusal say why the fixes could not be put on the target.
		Moved   bool
		Refusal string
	}
	// Settled has the threads as read back after the replies.
	Settled struct{ Threads []Thread }
	// Confirmed is the target's head, read last of all.
	Confirmed struct {
		Head string
		// Origin is where the person's own work is now, if fixes were set aside.
		Origin  string
		Pull    *drover.PullRequest
		Threads []Thread
	}
	// Tidied means that the round's sessions are closed and its checkouts gone.
	Tidied struct {
		// Kept is the fixer's branch, if it has work that is nowhere else.
		Kept string
		// Notes say what else was left, and why.
		Notes []string
	}
)

// Noted is a sentence for the log, about an operation that is still under way.
type Noted struct{ Text string }

func (in Noted) apply(s *step) { s.log("%s", in.Text) }

// A Thread is a conversation on a pull request.
type Thread struct {
	ID string
	// Remark is set for a comment on the whole pull request, or the text of a review. Neither can be
	// resolved.
	Remark   bool
	Resolved bool
	File     string
	Line     int
	Comments []Comment
}

// A Comment is part of a [Thread].
type Comment struct {
	Author, Body       string
	Bot, Own, CanWrite bool
}
