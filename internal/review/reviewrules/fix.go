package reviewrules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/answer"
)

// A Fix is the fixer's work in a round.
type Fix struct {
	// Threads are those that the fixer was given.
	Threads []string `json:"threads,omitempty"`
	// Tackled maps each thread to the commit that the fixer names for it, or to [uncommitted] if it names
	// none. After the inspection these are full ids, which git has confirmed.
	Tackled map[string]string `json:"tackled,omitempty"`
	// Head is the fixer's head commit at the inspection. That commit is verified and landed.
	Head      string          `json:"head,omitempty"`
	Replaced  []Blob          `json:"replaced,omitempty"`
	SentBack  bool            `json:"sentBack,omitempty"`
	Landed    bool            `json:"landed,omitempty"`
	Contained map[string]bool `json:"contained,omitempty"`
	Settles   int             `json:"settles,omitempty"`
}

// uncommitted stands for the commit of a fix that is left to drover to commit.
const uncommitted = "uncommitted"

// FixTrailer marks the commits that drover makes for this round's fixer.
func (s State) FixTrailer() string {
	return fmt.Sprintf("Drover-Review: %s round %d", s.ID, s.Round.Number)
}

// FixMessage is the message for drover's commit of what the fixer left uncommitted. It quotes no finding,
// since one may hold a secret and the commit may be pushed.
func (s State) FixMessage() string {
	return fmt.Sprintf("Fix %s from review\n\n%s\n", names(s.Tackled()), s.FixTrailer())
}

func (s *step) beginFix(threads []Finding) {
	s.Round.Fix, s.Phase = Fix{Threads: threadIDs(threads)}, Fixing
	s.Round.Jobs = append(s.Round.Jobs, Job{Role: drover.RoleFixer, Player: s.Spec.Fixer, State: drover.WorkerPending})
	s.log("The fixer takes %s.", names(threads))
}

// given returns the threads that the fixer was given and that match.
func (s State) given(match func(Finding) bool) []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool {
		return !slices.Contains(s.Round.Fix.Threads, f.ThreadID) || !match(f)
	})
}

// Tackled returns the threads that this round's fixer says it has fixed.
func (s State) Tackled() []Finding {
	tackled := s.given(func(f Finding) bool { return s.Round.Fix.Tackled[f.ThreadID] != "" })
	for i, f := range tackled {
		tackled[i].Commit = s.Round.Fix.Tackled[f.ThreadID]
	}
	return tackled
}

func (s State) declined() []Finding {
	return s.given(func(f Finding) bool {
		return s.Round.Fix.Tackled[f.ThreadID] == "" && f.Status == drover.FindingOpen && !f.Appealed
	})
}

func (s *step) thread(id string) *Finding {
	return &s.Findings[slices.IndexFunc(s.Findings, func(f Finding) bool { return f.ThreadID == id })]
}

func (s *step) takeHandoff(in Answered) error {
	entries, err := answer.Handoff(in.Result.Text, s.Round.Fix.Threads)
	if err != nil {
		return err
	}
	s.Round.Fix.Tackled, s.Phase = map[string]string{}, Inspecting
	for _, entry := range entries {
		in.mask(&entry.Validation)
		thread := s.thread(entry.ThreadID)
		thread.Tried, thread.FixerNote, thread.Refusal = true, entry.Validation, ""
		if entry.Disposition == answer.Tackled {
			s.Round.Fix.Tackled[entry.ThreadID] = cmp.Or(entry.Commit, uncommitted)
		}
	}
	return nil
}

// refuse notes on each thread why the fixer's work on it does not count.
func (s *step) refuse(problem string) {
	for _, f := range s.Tackled() {
		s.thread(f.ThreadID).Refusal = problem
	}
}

// sendBack gives the fixer one more try in a round.
func (s *step) sendBack(problem, output string) {
	if s.refuse(problem); s.Round.Fix.SentBack {
		s.conclude(drover.VerdictNotConverged, "The fixer's second try was not taken, since %s.", problem)
		return
	}
	s.log("Back to the fixer, since %s.", problem)
	s.Round.Fix.SentBack, s.Round.Fix.Head, s.Phase = true, "", Fixing
	job := &s.Round.Jobs[slices.IndexFunc(s.Round.Jobs, func(j Job) bool { return j.Role == drover.RoleFixer })]
	job.State, job.Problem, job.Output = drover.WorkerPending, problem, output
}

func (in Inspected) apply(s *step) {
	if s.Phase != Inspecting {
		return
	}
	fix := &s.Round.Fix
	if len(fix.Tackled) > 0 {
		if problem := s.fault(in); problem != "" {
			s.sendBack(problem, "")
			return
		}
		if i := slices.IndexFunc(in.After, func(b Blob) bool { return slices.Contains(s.Replaced, b) }); i >= 0 {
			s.refuse("it undoes an earlier fix in " + in.After[i].Path)
			s.conclude(drover.VerdictNotConverged, "This round's fix undoes an earlier one in %s, so it was not taken; that is now yours to decide.", in.After[i].Path)
			return
		}
		whole := map[string]string{}
		for thread, claimed := range fix.Tackled {
			whole[thread] = in.commitFor(claimed)
		}
		fix.Tackled, fix.Head, fix.Replaced = whole, in.Head, in.Before
	}
	// An appeal that was heard before the work was sent back is not heard again.
	if declined := s.declined(); len(declined) > 0 && !slices.ContainsFunc(s.Round.Jobs, func(j Job) bool { return j.Appeal }) {
		s.log("The fixer declines %s, so the judge looks again.", names(declined))
		s.Round.Jobs = append(s.Round.Jobs, Job{Role: drover.RoleJudge, Appeal: true, Player: s.Spec.Judge, State: drover.WorkerPending})
		s.Phase = Appealing
		return
	}
	s.afterAppeal()
}

// commitFor returns the commit that holds a claimed fix, or "". A fixer that could not commit names no
// commit, or an old one. drover's own commit of its changes is used then.
func (in Inspected) commitFor(claimed string) string {
	return cmp.Or(in.Commits[claimed], in.Committed)
}

// fault says why the fixer's account of its work cannot be accepted, or returns "" if it can.
func (s State) fault(in Inspected) string {
	if len(in.LeftOut) > 0 {
		return fmt.Sprintf("it wrote what drover does not commit: %s; it must take that out, from its own commits too", words.LeftOut(in.LeftOut))
	}
	for _, thread := range s.Tackled() {
		switch {
		case in.commitFor(thread.Commit) != "":
		case thread.Commit == uncommitted:
			return fmt.Sprintf("it names no commit for %s, and left no change that drover could commit", thread.ThreadID)
		default:
			return fmt.Sprintf("commit %s, given for %s, is not a new commit in its worktree's history", thread.Commit, thread.ThreadID)
		}
	}
	switch {
	case !in.Descends:
		return "it rewrote the reviewed history, and must only add commits on top of " + short(s.Round.Head)
	case len(in.After) == 0:
		return "its commits change nothing"
	case in.Tracked:
		return "it left changes that cannot be committed, such as a conflict"
	case in.Untracked && (s.Spec.Verify != "" || !s.Round.Fix.SentBack):
		// The verify command could pass because of files that no commit holds.
		return "it left a folder that is a repository of its own, which it must remove"
	}
	return ""
}

func (s *step) takeAppeal(in Answered) error {
	declined := s.declined()
	rulings, err := readRulings(in, len(declined))
	if err != nil {
		return err
	}
	for i, ruling := range rulings {
		thread := s.thread(declined[i].ThreadID)
		thread.Appealed = true
		s.rule(thread, ruling)
	}
	s.afterAppeal()
	return nil
}

func (s *step) afterAppeal() {
	switch {
	case len(s.Round.Fix.Tackled) == 0:
		s.advance()
	case s.Spec.Verify != "":
		s.Phase = Verifying
	default:
		s.Phase = Landing
	}
}
