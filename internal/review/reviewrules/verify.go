package reviewrules

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/findings"
)

// maxSettles bounds the tries at replying and resolving in one go.
const maxSettles = 3

func (in Verified) apply(s *step) {
	if s.Phase != Verifying {
		return
	}
	ofFix := s.Round.Fix.Head != ""
	switch {
	case in.Passed && ofFix:
		// This does not prove that the commit passes, since the worktree may hold ignored files.
		s.log("The verify command passes in the fixer's worktree.")
		s.Phase = Landing
	case ofFix:
		s.sendBack(fmt.Sprintf("the verify command fails (%s)", in.Ending), in.Output)
	case in.Passed:
		s.log("The verify command passes at %s.", short(s.Round.Head))
		s.VerifiedAt = s.Round.Head
		s.advance()
	default:
		s.log("The verify command fails at %s (%s).", short(s.Round.Head), in.Ending)
		s.Round.VerifyFailed = true
		s.Findings = append(s.Findings, Finding{Round: s.Round.Number, Claims: []Claim{{Report: drover.Report{
			Severity: drover.SeverityHigh, Source: verifySource, Summary: fmt.Sprintf("`%s` fails (%s).", s.Spec.shownVerify(), in.Ending),
			Recommendation: "Make it pass without weakening it. Its output ends:\n\n" + in.Output,
		}}}})
		s.rule(&s.Findings[len(s.Findings)-1], Ruling{Status: drover.FindingOpen})
		s.advance()
	}
}

func (in Landed) apply(s *step) {
	if s.Phase != Landing {
		return
	}
	fix := &s.Round.Fix
	switch {
	case in.Refusal != "":
		s.refuse("it could not be put on the branch")
		s.conclude(drover.VerdictNotConverged, "The fixes could not be put on the branch: %s.", clause(in.Refusal))
	case in.Moved && s.moved(in.Head):
	case in.Moved || slices.ContainsFunc(s.Tackled(), func(f Finding) bool { return !in.Contained[f.Commit] }):
		s.end(s.interruption(drover.VerdictNone, "The branch, read again, is at "+short(in.Head)+" and lacks the fixes"))
	default:
		if s.SetAside == "" && (s.Target.Kind == Uncommitted || s.Target.Kind == Detached) {
			s.SetAside = s.Round.Head
		}
		s.Head, s.Replaced = in.Head, slices.Concat(s.Replaced, fix.Replaced)
		if s.Pull != nil { // What was read of its checks is about the commit before.
			s.Pull = &drover.PullRequest{Number: s.Pull.Number, URL: s.Pull.URL, Draft: s.Pull.Draft}
		}
		fix.Landed, fix.Contained, s.Phase = true, in.Contained, Settling
	}
}

// A Reply is the comment to post on one thread of a pull request once its finding is fixed.
type Reply struct {
	Thread, Marker string
	Finding        drover.Finding
}

// Replies returns the replies to post while Settling.
func (s State) Replies() (replies []Reply) {
	for _, f := range s.Tackled() {
		for _, thread := range f.forgeThreads() {
			replies = append(replies, Reply{Thread: thread, Marker: s.ReplyMarker(f), Finding: f.view()})
		}
	}
	return replies
}

// apply marks the findings fixed only once every thread is verified as answered and resolved. Until then,
// it tries settling again.
func (in Settled) apply(s *step) {
	if s.Phase != Settling {
		return
	}
	fix := &s.Round.Fix
	if incomplete := s.checkFixes(in.Threads); len(incomplete) > 0 {
		if fix.Settles++; fix.Settles >= maxSettles {
			first := incomplete[0]
			s.end(s.interruption(drover.VerdictNone, fmt.Sprintf("The fixes are on the branch, but %s could not be verified, the first by %s (%s)",
				words.Count(len(incomplete), "thread"), first.FailedStep, first.ThreadID)))
		}
		return
	}
	for _, f := range s.Tackled() {
		thread := s.thread(f.ThreadID)
		thread.Status, thread.Commit, thread.Draft = drover.FindingFixed, f.Commit, nil
		s.log("%s is fixed in %s.", f.ThreadID, short(f.Commit))
	}
	if s.Phase = Tidying; s.Round.Number >= s.Spec.Rounds {
		s.conclude(drover.VerdictNotConverged, "The fixes are in, but no round is left to review them; review again.")
	}
}

func (s State) checkFixes(threads []Thread) []findings.Incomplete {
	var entries []findings.Fix
	var live []findings.LiveThread
	for _, f := range s.Tackled() {
		ids := f.forgeThreads()
		if len(ids) == 0 {
			// A thread that is only in the store is answered and resolved by this very step.
			ids, live = []string{f.ThreadID}, append(live, findings.LiveThread{ID: f.ThreadID, Resolved: true, Replies: []string{f.Commit}})
		}
		for _, id := range ids {
			entries = append(entries, findings.Fix{ThreadID: id, Commit: f.Commit, Tackled: true})
		}
	}
	for _, thread := range threads {
		read := findings.LiveThread{ID: thread.ID, Resolved: thread.Resolved}
		for _, comment := range thread.Comments {
			if comment.Own {
				read.Replies = append(read.Replies, comment.Body)
			}
		}
		live = append(live, read)
	}
	return findings.CheckFixes(entries, live, func(commit string) bool { return s.Round.Fix.Contained[commit] })
}
