package session

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (in Based) apply(s *step) {
	if tree := s.Worktree; tree != nil && (tree.Base == "" || tree.Base == in.Commit) {
		s.Worktree = new(*tree)
		s.Worktree.Base, s.Worktree.Branch = in.Commit, cmp.Or(in.Branch, tree.Branch)
	}
}

// base settles where the worktree starts, unless that is settled.
func (s *step) base(commit string) {
	if s.Worktree != nil && s.Worktree.Base == "" {
		s.Worktree = new(*s.Worktree)
		s.Worktree.Base = commit
	}
}

func (in SettingUp) apply(s *step) { s.notice("Setting up the worktree: " + in.Command) }

func (in Noted) apply(s *step) { s.notice(in.Text) }

func (in Committed) apply(s *step) {
	if s.Work.Phase != Committing || s.FolderOp == NoFolderOp {
		return
	}
	s.FolderOp = NoFolderOp
	r := s.Work.Result
	if s.Work.Interim && s.Work.Cut.Kind.final() {
		r = s.Work.Cut.result()
	} else if s.Work.Interim && in.Trouble == "" && in.Apart == "" {
		s.awaitSubtasks()
		return
	}
	head := s.edit(s.Work.head())
	head.Branch, head.LeftOut = in.Branch, in.LeftOut
	if in.Unpushed != "" && s.Work.Cut.Kind.final() {
		r, in.Unpushed = s.Work.Cut.result(), "the push was ended before the remote confirmed it"
	}
	if cause := cmp.Or(in.Trouble, in.Apart, in.Unpushed); cause != "" && r.Outcome == drover.OutcomeCompleted {
		// Whatever builds on the branch would lack some of the work.
		r = Result{Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Failure: &drover.Failure{Class: drover.FailureOther, Detail: cause}}
	}
	if r.Outcome == drover.OutcomeCompleted {
		head.Question = s.asks(in.Branch != nil && in.Branch.Files > 0 && in.Branch.Head != s.Work.Lineage[0].BeganAt)
		if in.AsChecked && in.Branch != nil && head.Check != nil {
			head.Check = new(*head.Check)
			head.Check.Commit = in.Branch.Head
		}
	}
	leftOut := words.LeftOutOf(in.LeftOut, head.Check != nil && head.Check.Passed, s.Worktree.Path)
	r.Detail = strings.TrimSpace(r.Detail + " " + strings.Join(append(in.sentences(*s.Worktree), leftOut...), " "))
	s.conclude(r)
}

// sentences tells the person where to find any work that is not where they would expect it.
func (in Committed) sentences(tree drover.Worktree) (all []string) {
	if in.Trouble != "" {
		all = append(all, sentence("its changes are not committed", in.Trouble, "they are in "+tree.Path))
	}
	if in.Apart != "" {
		all = append(all, sentence("its commits are not on "+tree.Branch, in.Apart, "they are on branch "+in.Branch.Name))
	}
	if in.Unpushed != "" {
		all = append(all, sentence("its branch is not pushed", in.Unpushed, "the work is committed, and the next message that completes pushes it"))
	}
	return append(all, in.Notes...)
}

func (in Tidied) apply(s *step) {
	if s.Worktree == nil {
		return
	}
	s.Worktree = new(*s.Worktree)
	s.Worktree.Removed, s.Worktree.Kept, s.Worktree.KeptFiles = in.Kept == "", in.Kept, in.Files
	if s.notice(cmp.Or(in.Kept, "The worktree was removed.")); in.Files != "" {
		s.notice(words.Kept(in.Files))
	}
}
