package schedulerules

import (
	"slices"

	"github.com/drover-sh/drover"
)

// leftKept bounds a schedule's record, however many issues strangers label.
const leftKept = 50

// Took is the answer to the try of a schedule that takes issues, which sends no message of its own.
type Took struct{ Issues []drover.Issue }

// apply records the slot only if it made a task, so that quiet slots push no run out of the history.
func (in Took) apply(s *step) {
	s.Current.Tries++
	s.Left = slices.DeleteFunc(slices.Clone(in.Issues), func(issue drover.Issue) bool {
		return issue.State == drover.IssueTaken || issue.State == drover.IssueKnown
	})
	s.Left = s.Left[:min(len(s.Left), leftKept)]
	for _, issue := range in.Issues {
		if issue.State == drover.IssueTaken {
			s.Current.Tasks = append(s.Current.Tasks, issue.Task)
		}
	}
	if len(s.Current.Tasks) > 0 {
		s.end(drover.OutcomeCompleted, "")
	}
	s.Current, s.Removed = Run{}, s.Timing.once()
}
