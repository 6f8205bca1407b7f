package reviewrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// bytesPerToken is more than any tokenizer fits into a token of a diff, so an estimate from it is a lower
// bound.
const bytesPerToken = 6

// maxReviewers is the most reviewers that a round starts without the person's consent.
const maxReviewers = 32

func (in Awaited) apply(s *step) {
	switch {
	case s.Phase != Awaiting:
	case in.Next != "":
		s.Next = in.Next
		s.conclude(drover.VerdictStopped, "Its message was sent again, and %s reviews that.", in.Next)
	case in.Needless != "":
		s.LeftOut = in.LeftOut
		s.conclude(drover.VerdictNone, "%s", in.Needless)
	case in.Target.Kind != "":
		s.Target, s.LeftOut, s.Spec.Budget = in.Target, in.LeftOut, budget.Tighter(s.Spec.Budget, in.Room)
		// Each worker can overshoot by one call, so with little left they work one at a time.
		s.Narrow = in.Room.CostMicroUSD > 0 && in.Room.CostMicroUSD < fullWidth*in.Spent.CostMicroUSD ||
			in.Room.Tokens > 0 && in.Room.Tokens < fullWidth*in.Spent.Tokens
		if s.beginRound(); in.Room.CostMicroUSD == budget.Least || in.Room.Tokens == budget.Least || in.Room.WorkMs == budget.Least {
			s.haltBeforeRound("its message used up the budget that covers both", budget.Lifting(in.Room))
		}
	case in.Outcome == drover.OutcomeStopped || in.Outcome == drover.OutcomeSuperseded:
		s.conclude(drover.VerdictStopped, "%s; `drover review` reviews what it left.", in.Detail)
	default:
		s.conclude(drover.VerdictNone, "%s; `drover review` reviews what it left.", in.Detail)
	}
}

func (s *step) beginRound() {
	s.History, s.Past = s.history(), append(slices.Clip(s.Past), s.workers()...)
	s.Round, s.Phase = Round{Number: s.Round.Number + 1}, Surveying
}

func (in Surveyed) apply(s *step) {
	if s.Phase != Surveying {
		return
	}
	s.Head, s.Round.Head, s.Round.Base, s.Round.Parts, s.Pull = in.Head, in.Head, in.Base, in.Parts, cmp.Or(in.Pull, s.Pull)
	s.LeftOut = in.LeftOut
	angles := s.Spec.Angles
	if len(angles) == 0 {
		angles = in.Angles
	}
	if in.Parts == 0 || len(angles) == 0 {
		s.conclude(drover.VerdictNone, "Nothing is left to review, since %s has no changes against its base.", short(in.Head))
		return
	}
	if cause, raise := s.overBudget(in, len(angles)); cause != "" {
		s.haltBeforeRound(cause, raise)
		return
	}
	if reviewers := in.Parts * len(angles); reviewers > maxReviewers && !s.mayBeLarge() {
		s.ToldSize = true
		s.end(Ending{
			Verdict: drover.VerdictHalted, StopReason: drover.StopBudgetExceeded, ResumeAt: Surveying,
			Detail: fmt.Sprintf("No reviewer of round %d was started, since a diff of %d KiB in %s takes %d of them, and the limit is %d; "+
				"review a smaller change, or start them all with `drover resume %s`.",
				s.Round.Number, in.Bytes>>10, words.Count(in.Files, "file"), reviewers, maxReviewers, s.ID),
		})
		return
	}

	s.Round.Heard, s.Phase = s.hear(in.Threads), Reviewing
	for _, angle := range angles {
		player := s.Spec.Reviewers[angle]
		for part := range in.Parts {
			s.Round.Jobs = append(s.Round.Jobs, Job{Role: drover.RoleReviewer, Angle: angle, Part: part + 1, Player: player, State: drover.WorkerPending})
		}
	}
	s.log("Round %d reviews %s at %s for %s.", s.Round.Number, words.Count(in.Files, "file"), short(in.Head), strings.Join(angles, ", "))
	if len(in.Binary) > 0 {
		s.log("The diff does not show what changed in binary files: %s.", strings.Join(in.Binary, ", "))
	}
	threads := len(slices.DeleteFunc(slices.Clone(s.Round.Heard), func(c Claim) bool { return c.Remark }))
	if threads > 0 {
		s.log("The pull request has %s to weigh.", words.Count(threads, "unresolved thread"))
	}
	if remarks := len(s.Round.Heard) - threads; remarks > 0 {
		s.log("The pull request has %s to weigh.", words.Count(remarks, "general comment"))
	}
}

// mayBeLarge reports whether a round may exceed maxReviewers, because the person was told its size or has
// set a budget.
func (s *step) mayBeLarge() bool {
	return s.ToldSize || s.Spec.Budget.CostMicroUSD != 0 || s.Spec.Budget.Tokens != 0
}

// overBudget returns a cause, and the raise that makes room, if the budget is known not to cover the reviewers.
func (s *step) overBudget(in Surveyed, angles int) (cause string, raise *drover.Raise) {
	if breach := (budget.Ledger{{Scope: budget.Review, Limit: s.Spec.Budget, Spent: in.Spent}}).Exhausted(); breach.Found() {
		return breach.String(), breach.Raise()
	}
	floor, left := int64(in.Bytes/bytesPerToken*angles), s.Spec.Budget.Tokens-in.Spent.Tokens
	if s.Spec.Budget.Tokens <= 0 || floor <= left {
		return "", nil
	}
	return fmt.Sprintf("the diff alone takes %d tokens or more for %s, and the budget has %d left", floor, words.Count(angles, "angle"), left),
		budget.Breach{Scope: budget.Review, Measure: budget.Tokens}.Raise()
}

func (s *step) haltBeforeRound(cause string, raise *drover.Raise) {
	command := budget.Command(string(s.ID), raise)
	s.end(Ending{
		Verdict: drover.VerdictHalted, StopReason: drover.StopBudgetExceeded, ResumeAt: Surveying, Command: command, Raise: raise,
		Detail: fmt.Sprintf("No reviewer of round %d was started, since %s; raise it with `%s`.", s.Round.Number, cause, command),
	})
}

// fanIn runs once the last reviewer has answered. It starts the judge if there is anything to judge.
func (s *step) fanIn() {
	s.Phase = Rereading
	if clusters := s.clusters(); len(clusters) > 0 {
		s.log("The judge weighs %s from %s.", words.Count(len(clusters), "root cause"), words.Count(len(s.claims()), "finding"))
		s.Round.Jobs = append(s.Round.Jobs, Job{Role: drover.RoleJudge, Player: s.Spec.Judge, State: drover.WorkerPending})
		s.Phase = Judging
	}
}

func (in Reread) apply(s *step) {
	if s.Phase == Rereading && !s.moved(in.Head) {
		s.enterRulings()
		s.advance()
	}
}

// moved reports whether the head is no longer the round's, and if so voids the round.
func (s *step) moved(head string) bool {
	if head == s.Round.Head {
		return false
	}
	s.Round.Void, s.Round.Entered = !s.Round.Entered, true // Drop the rulings that are not entered yet, since they are about other code.
	s.log("The head moved to %s, so round %d is void.", short(head), s.Round.Number)
	s.again("The head moved")
	return true
}

// again asks for another round, because of something that happened during this one.
func (s *step) again(cause string) {
	switch {
	case s.Round.Number < s.Spec.Rounds:
		s.Phase = Tidying
	case s.Spec.Fix:
		s.conclude(drover.VerdictNotConverged, "%s during round %d, which was the last; review again.", cause, s.Round.Number)
	default:
		s.conclude(drover.VerdictNone, "%s during the review, so its result is void; review again.", cause)
	}
}

// advance picks what comes next once the findings are up to date.
func (s *step) advance() {
	open, fixable := s.openThreads(), s.fixableThreads()
	untried := func(f Finding) bool { return !f.Tried }
	switch {
	case len(open) == 0 && s.Round.VerifyFailed:
		s.conclude(drover.VerdictNotConverged, "The verify command fails at %s, and nobody fixed that.", short(s.Round.Head))
	case len(open) == 0 && s.Spec.Verify != "" && s.VerifiedAt != s.Round.Head:
		s.Round.Fix.Head, s.Phase = "", Verifying
	case s.Spec.Post && !s.Round.Posted:
		s.Phase = Posting
	case len(open) == 0:
		s.Phase = Confirming
	case !s.Spec.Fix:
		s.conclude(drover.VerdictFindingsPresent, "There is something to act on: %s.", names(open))
	case s.Round.Fix.Threads != nil && slices.ContainsFunc(fixable, untried):
		s.again("The verify command failed")
	case s.Round.Fix.Threads != nil:
		s.conclude(drover.VerdictNotConverged, "The fixer fixed nothing, and the judge upholds %s; that is now yours to decide.", names(open))
	case len(fixable) == 0:
		s.conclude(drover.VerdictNotConverged, "Only people without write access or unlisted bots raised %s, so that is yours to decide.", names(open))
	case s.Round.Relapsed && !slices.ContainsFunc(fixable, untried):
		s.conclude(drover.VerdictNotConverged, "There is no progress: %s came back after a fix, and nothing else is new.", names(open))
	case s.Round.Number >= s.Spec.Rounds && s.Spec.Rounds > 1:
		// A fix now would go unreviewed.
		s.conclude(drover.VerdictNotConverged, "Round %d was the last, and leaves %s; fix that by hand, or review again.", s.Round.Number, names(open))
	default:
		s.beginFix(fixable)
	}
}

func (in Posted) apply(s *step) {
	if s.Phase != Posting {
		return
	}
	s.linkOwnThreads(in.Threads)
	s.Round.Posted = true
	s.log("Posted round %d on the pull request.", s.Round.Number)
	s.advance()
}

func (in Confirmed) apply(s *step) {
	if s.Phase != Confirming || s.moved(in.Head) {
		return
	}
	switch {
	case in.Origin != s.SetAside:
		s.conclude(drover.VerdictNotConverged, "Branch %s is clean, but your own work has changed since it was reviewed; bring the fixes in, and review again.", s.AsideBranch())
	case s.Unheard(in.Threads):
		s.again("The pull request got a new comment")
	default:
		s.Pull = cmp.Or(in.Pull, s.Pull)
		s.end(Ending{Verdict: drover.VerdictClean})
	}
}
