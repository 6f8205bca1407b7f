package reviewrules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

const sentenceLength = 600

// New returns a review that is about to begin.
func New(id drover.ReviewID, spec Spec, target Target, now time.Time) State {
	s := &step{State: State{ID: id, Spec: spec, Target: target, CreatedAt: now, Phase: Awaiting}, now: now}
	if target.Kind != PendingMessage {
		s.beginRound()
	}
	return s.State
}

// Step takes in one input. Any input is legal in any phase, and one that comes
// too late changes nothing.
func Step(state State, input Input, now time.Time) State {
	s := &step{State: state, now: now}
	s.Findings, s.Round.Jobs = slices.Clone(s.Findings), slices.Clone(s.Round.Jobs)
	input.apply(s)
	s.driveJobs()
	return s.State
}

// A step holds the next state while one input is applied. It may write to Findings and Round.Jobs, but not
// to the slices inside them.
type step struct {
	State
	now time.Time
}

func (s *step) log(format string, args ...any) {
	line := drover.ReviewStep{Time: s.now, Round: s.Round.Number, Text: text.Line(fmt.Sprintf(format, args...), sentenceLength)}
	s.Log = append(slices.Clip(s.Log), line)
}

// conclude ends the review for good.
func (s *step) conclude(verdict drover.Verdict, format string, args ...any) {
	s.end(Ending{Verdict: verdict, Detail: fmt.Sprintf(format, args...)})
}

// interruption is an ending that a resume can undo.
func (s *step) interruption(verdict drover.Verdict, cause string) Ending {
	return Ending{Verdict: verdict, ResumeAt: s.Phase, Detail: fmt.Sprintf("%s. `drover resume %s` takes the review up from there.", clause(cause), s.ID)}
}

// end sets the review's ending and begins tidying. The verdict is not shown until nothing of the review is
// left running.
func (s *step) end(ending Ending) {
	s.Ending, s.Phase, s.Round.Doom = ending, Tidying, Ending{}
	for i, job := range s.Round.Jobs {
		if job.atWork() {
			s.Round.Jobs[i].State = drover.WorkerPending
		}
	}
}

// clause is a sentence without its full stop.
func clause(sentence string) string {
	return strings.TrimRight(words.Sentence(text.Line(sentence, sentenceLength)), ".")
}

func short(commit string) string { return commit[:min(len(commit), 10)] }
