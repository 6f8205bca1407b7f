package reviewrules

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

func (in Tidied) apply(s *step) {
	if s.Phase != Tidying {
		return
	}
	s.Round.Sessions = nil
	if in.Kept != "" {
		s.Kept = in.Kept
		s.log("The fixer's commits are kept on branch %s.", in.Kept)
	} else if s.Kept == s.FixerBranch() {
		s.Kept = ""
	}
	for _, note := range in.Notes {
		if s.log("%s", note); s.Ending.Detail != "" {
			s.Ending.Detail += " " + note
		}
	}
	if s.Ending.Verdict == "" {
		s.beginRound()
	} else {
		s.Phase, s.EndedAt = Over, &s.now
	}
}

func (in Failed) apply(s *step) {
	if i := s.jobOf(in.Message); i >= 0 {
		s.jobFailed(i, s.interruption(drover.VerdictNone, s.Round.Jobs[i].title()+" could not start: "+in.Detail))
	} else if in.Message == "" && in.Phase == s.Phase && s.Phase != Tidying {
		s.end(s.interruption(drover.VerdictNone, in.Detail))
	}
}

func (Stop) apply(s *step) {
	if s.Ending.Verdict == "" {
		s.end(s.interruption(drover.VerdictStopped, "A person stopped it"))
	}
}

// Deadline returns when the review needs an [Alarm], or zero. While the review waits for its message, that
// message's session enforces the deadline.
func (s State) Deadline() time.Time {
	if s.Phase == Awaiting || s.Phase == Tidying || s.Phase == Over {
		return time.Time{}
	}
	return s.Spec.Deadline
}

func (Alarm) apply(s *step) {
	if deadline := s.Deadline(); !deadline.IsZero() && !deadline.After(s.now) {
		ending := s.interruption(drover.VerdictHalted, "The deadline of its message passed")
		ending.StopReason = drover.StopBudgetExceeded
		s.end(ending)
	}
}

func (in Resume) apply(s *step) {
	s.Spec.Budget, s.Narrow = budget.Merge(s.Spec.Budget, in.Raise), s.Narrow && in.Raise.IsZero()
	if !s.Spec.Deadline.After(s.now) {
		s.Spec.Deadline = time.Time{}
	}
	if s.Phase != Over || s.Ending.ResumeAt == "" {
		return
	}
	s.Phase, s.Ending, s.EndedAt, s.Spec.Sender = s.Ending.ResumeAt, Ending{}, nil, in.Sender
	s.Round.Generation++
	s.Round.Fix.Settles = 0
	for i, job := range s.Round.Jobs {
		if job.State != drover.WorkerDone {
			job.State, job.Failures, job.Reasked = drover.WorkerPending, 0, false
			s.Round.Jobs[i] = job
		}
	}
	s.log("Resumed.")
}
