package reviewrules

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/prompt"
)

// A Portion is the part of the diff that one reviewer reads.
type Portion struct {
	Files []string
	Diff  string
}

// Opens reports whether a job's message is the first of its session. Only then
// does a reviewer need its [Portion].
func (j Job) Opens() bool { return j.Asked == 1 }

// Prompt returns the text of a job's next message.
func (s State) Prompt(job Job, portion Portion) string {
	var again string
	switch {
	case job.Role == drover.RoleFixer && job.Problem != "":
		again = prompt.FixAgain(job.Problem, job.Output)
	case !job.Opens():
		again = prompt.Again(job.Role, job.Problem)
	}
	switch {
	case !job.Opens():
		return again
	case again != "":
		// A resume gave the fixer a fresh session, but its worktree is as it was.
		return s.opening(job, portion) + "\n\n" + again
	}
	return s.opening(job, portion)
}

func (s State) opening(job Job, portion Portion) string {
	prompts := s.Spec.Prompts
	c := prompt.Context{
		Round: s.Round.Number, Target: s.Target.Words, Base: s.Round.Base, Head: s.Round.Head,
		Earlier: views(withoutOutsiders(s.Findings)), HighOnly: !s.Round.Entered && s.Judged+1 >= highOnlyFrom,
	}
	switch {
	case job.Role == drover.RoleFixer:
		threads := slices.DeleteFunc(s.fixableThreads(), func(f Finding) bool { return !slices.Contains(s.Round.Fix.Threads, f.ThreadID) })
		return prompts.Fixer(c, views(threads), s.Spec.Verify)
	case job.Appeal:
		return prompts.Appeal(c, views(s.declined()))
	case job.Role == drover.RoleJudge:
		return prompts.Judge(c, views(s.unjudged()))
	}
	return prompts.Reviewer(c, job.Angle, job.Part, s.Round.Parts, portion.Files, portion.Diff)
}
