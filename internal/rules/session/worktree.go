package session

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
)

func (in Based) apply(s *step) { s.base(in.Commit) }

// base settles where the worktree starts, unless that is settled.
func (s *step) base(commit string) {
	if s.Worktree != nil && s.Worktree.Base == "" {
		s.Worktree = new(*s.Worktree)
		s.Worktree.Base = commit
	}
}

func (in SettingUp) apply(s *step) { s.notice("Setting up the worktree: " + in.Command) }

func (in Committed) apply(s *step) {
	if s.Task.Phase != Committing || s.Chore == NoChore {
		return
	}
	s.Chore = NoChore
	s.edit(s.Task.head()).Branch = in.Branch
	r := s.Task.Result
	if cause := cmp.Or(in.Trouble, in.Unpushed); cause != "" {
		trouble := sentence("its changes are not committed", cause, "they are in "+s.Worktree.Path)
		if in.Trouble == "" {
			trouble = sentence("its branch is not pushed", cause, "mend that, and the next message that completes pushes it")
		}
		if r.Outcome == drover.OutcomeCompleted {
			// Whatever builds on the branch would lack them.
			r = Result{Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Failure: &drover.Failure{Class: drover.FailureOther, Detail: cause}}
		}
		r.Detail = strings.TrimSpace(r.Detail + " " + trouble)
	}
	if in.InnerRepos != "" {
		aside := sentence("the branch leaves out each folder that is a repository of its own", in.InnerRepos, "find it in "+s.Worktree.Path)
		r.Detail = strings.TrimSpace(r.Detail + " " + aside)
	}
	s.conclude(r)
}

func (in Tidied) apply(s *step) {
	if s.Worktree == nil {
		return
	}
	s.Worktree = new(*s.Worktree)
	s.Worktree.Removed, s.Worktree.Kept = in.Kept == "", in.Kept
	s.notice(cmp.Or(in.Kept, "The worktree was removed."))
}
