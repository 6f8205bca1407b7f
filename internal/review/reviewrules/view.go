package reviewrules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
)

// View returns the review as people see it. The caller adds what its sessions know.
func (s State) View() drover.Review {
	view := drover.Review{
		ID: s.ID, Rounds: s.Round.Number, MaxRounds: s.Spec.Rounds, Head: s.Head, Base: s.Round.Base, History: s.history(),
		Findings: views(slices.Concat(s.Findings, s.unjudged())), Dir: s.Spec.Dir, Target: s.Target.Words, Pull: s.Pull, Fix: s.Spec.Fix,
		Verify: drover.OptionalText(s.Spec.shownVerify()), Verified: s.Head != "" && s.VerifiedAt == s.Head, After: s.Spec.After, Task: s.Spec.Task,
		Workers: append(append([]drover.Worker{}, s.Past...), s.workers()...), Log: append([]drover.ReviewStep{}, s.Log...),
		Branch: drover.OptionalText(s.Kept), LeftOut: s.LeftOut, RetriedAs: s.Next, Budget: s.Spec.Budget, CreatedAt: s.CreatedAt, EndedAt: s.EndedAt,
	}
	if s.SetAside != "" {
		view.Branch, view.Apply = drover.OptionalText(s.AsideBranch()), drover.OptionalText("git merge --ff-only "+s.AsideBranch())
		if s.Target.Kind == Uncommitted {
			// apply leaves out whatever is not under the current folder.
			view.Apply = drover.OptionalText(fmt.Sprintf(`git diff-tree -p --binary %s %s | git -C "$(git rev-parse --show-toplevel)" apply`,
				short(s.SetAside), s.AsideBranch()))
		}
	}
	if s.Open() {
		view.Activity = drover.OptionalText(s.activity())
		return view
	}
	view.Verdict, view.Detail = s.Ending.Verdict, drover.OptionalText(s.Ending.Detail)
	if !s.Final() {
		view.Remedy, view.Raise = cmp.Or(s.Ending.Command, "drover resume "+string(s.ID)), s.Ending.Raise
	}
	if s.Ending.StopReason != 0 {
		view.StopReasonID = &s.Ending.StopReason
	}
	return view
}

func (s State) history() []drover.ReviewRound {
	r := s.Round
	if r.Head == "" {
		return s.History
	}
	return append(slices.Clip(s.History), drover.ReviewRound{Number: r.Number, Base: r.Base, Head: r.Head, Complete: r.Entered && !r.Void, Repeated: r.Repeated})
}

func (s State) activity() string {
	switch s.Phase {
	case Awaiting:
		return "waiting for message " + string(s.Spec.After)
	case Surveying, Rereading, Confirming:
		return "reading the head"
	case Inspecting:
		return "checking the fixer's commits"
	case Appealing:
		return "judging again"
	case Settling:
		return "replying and resolving"
	default:
		return string(s.Phase)
	}
}

func (s State) workers() (workers []drover.Worker) {
	for _, job := range s.Round.Jobs {
		worker := drover.Worker{
			Round: s.Round.Number, Role: job.Role, Angle: job.Angle, Agent: job.Player.Agent,
			State: job.State, Session: job.Session, Message: job.Message,
		}
		if job.Role == drover.RoleReviewer && s.Round.Parts > 1 {
			worker.Part, worker.Parts = job.Part, s.Round.Parts
		}
		workers = append(workers, worker)
	}
	return workers
}

// unjudged are the round's clusters, until the rulings on them are entered.
func (s State) unjudged() (findings []Finding) {
	if s.Round.Entered {
		return nil
	}
	for _, claims := range s.clusters() {
		findings = append(findings, Finding{Status: drover.FindingUnjudged, Round: s.Round.Number, Claims: claims})
	}
	return findings
}

func views(findings []Finding) []drover.Finding {
	all := make([]drover.Finding, len(findings))
	for i, f := range findings {
		all[i] = f.view()
	}
	return all
}

func (f Finding) view() drover.Finding {
	view := drover.Finding{
		ThreadID: drover.OptionalText(f.ThreadID), Status: f.Status, Round: f.Round, Report: f.Claims[0].Report,
		Rationale: f.Rationale, Criterion: f.Criterion, FollowUpDraft: f.Draft, FixingCommit: f.Commit, FixerNote: f.FixerNote, FixRefusal: f.Refusal,
	}
	view.Severity = gravest(f.Claims)
	for _, claim := range f.Claims[1:] {
		view.Duplicates = append(view.Duplicates, claim.Report)
	}
	return view
}

// An Unposted is an open finding that is not yet on the pull request, and has no
// thread there.
type Unposted struct {
	Marker string
	drover.Finding
}

// Unposted returns the findings that may get an inline comment while Posting. threaded has the ids of the
// open findings that already have a thread.
func (s State) Unposted() (unposted []Unposted, threaded []string) {
	for _, f := range s.openThreads() {
		if len(f.forgeThreads()) > 0 {
			threaded = append(threaded, f.ThreadID)
		} else if !f.Posted {
			unposted = append(unposted, Unposted{s.ThreadMarker(f), f.view()})
		}
	}
	return unposted, threaded
}

// ForFollowers returns a reviewed message as its followers see it. It stays open until the
// review has a verdict. Its branch then has the review's fixes, and its Warning says what
// else the followers should know.
func ForFollowers(view drover.Message, review drover.Review) drover.Message {
	switch {
	case view.Outcome != drover.OutcomeCompleted:
		return view
	case review.Open():
		view.Outcome = ""
	case review.Apply != "":
		view.Warning = fmt.Sprintf("It starts without the fixes of %s, which are on branch %s.", review.ID, review.Branch)
	case review.Verdict != drover.VerdictClean && len(review.Workers) > 0:
		view.Warning = fmt.Sprintf("It builds on work whose %s ended %s.", review.ID, review.Verdict)
	}
	if view.Branch != nil && review.Head != "" {
		view.Branch = new(*view.Branch)
		view.Branch.Head = review.Head
	}
	return view
}
