package reviewrules

import (
	"fmt"

	"github.com/drover-sh/drover"
)

// A Duty is something that the service must be doing now. Duties are comparable, and one stays equal for
// as long as it means the same piece of work.
type Duty interface{ duty() }

// Work sends a job's message unless it exists, and follows it to its outcome.
type Work struct{ Message drover.MessageID }

// An Operation is what drover itself does in a phase.
type Operation struct {
	Phase Phase
	// Round, Generation and Try tell it from an earlier operation of the same phase.
	Round, Generation, Try int
}

func (Work) duty()      {}
func (Operation) duty() {}

// Due lists the duties that must be under way. The service must cancel any duty that is no longer listed.
func (s State) Due() (duties []Duty) {
	switch s.Phase {
	case Over:
	case Reviewing, Judging, Fixing, Appealing:
		for _, job := range s.Round.Jobs {
			if job.atWork() {
				duties = append(duties, Work{job.Message})
			}
		}
	default:
		duties = append(duties, Operation{Phase: s.Phase, Round: s.Round.Number, Generation: s.Round.Generation, Try: s.Round.Fix.Settles})
	}
	return duties
}

// FixerBranch is where this round's fixer commits.
func (s State) FixerBranch() string { return fmt.Sprintf("%s-fix%d", s.AsideBranch(), s.Round.Number) }

// RoundMarker is put in this round's post, so that a repeat finds it and does not post twice.
func (s State) RoundMarker() string { return fmt.Sprintf("%s:round%d:end", s.ID, s.Round.Number) }

// ThreadMarker is put in a finding's comment on a pull request, so that the comment can be found again.
func (s State) ThreadMarker(f Finding) string { return fmt.Sprintf("%s:%s:end", s.ID, f.ThreadID) }

// ReplyMarker is put in the reply about a fix, so that a repeat does not reply twice.
func (s State) ReplyMarker(f Finding) string {
	return fmt.Sprintf("%s:%s:round%d:end", s.ID, f.ThreadID, s.Round.Number)
}
