package session

import (
	"slices"

	"github.com/drover-sh/drover/internal/rules/loop"
)

// maxSubagents bounds how many subagents' histories are kept at once.
const maxSubagents = 32

// Loops holds the work's recent steps, for the loop breaker. Each subagent has its own history, since six
// subagents that begin with the same command are not a loop.
type Loops struct {
	Own loop.History `json:"own,omitzero"`
	// Subagents is ordered by last activity, latest last. It is not stored, since no subagent outlives the
	// daemon.
	Subagents []Thread `json:"-"`
}

// A Thread is one subagent's history.
type Thread struct {
	ID      string
	History loop.History
}

// watchLoops gives a step to the history of the thread that took it.
func (s *step) watchLoops(thread string, taken loop.Step, add func(loop.History, loop.Step) (loop.History, loop.Verdict)) (verdict loop.Verdict) {
	loops := &s.Work.Loops
	switch {
	case !s.world.Guards.LoopBreaker:
	case thread == "":
		loops.Own, verdict = add(loops.Own, taken)
	default:
		current, others := Thread{ID: thread}, slices.Clone(loops.Subagents)
		if i := slices.IndexFunc(others, func(t Thread) bool { return t.ID == thread }); i >= 0 {
			current = others[i]
			others = slices.Delete(others, i, i+1)
		}
		current.History, verdict = add(current.History, taken)
		others = append(others, current)
		loops.Subagents = others[max(len(others)-maxSubagents, 0):]
	}
	return verdict
}

func (in Said) apply(s *step) {
	if s.Work.Phase != Running || s.Work.Cut.Kind != "" || !s.world.Guards.LoopBreaker {
		return
	}
	verdict := in.Verdict
	if verdict.Kind != loop.Halt {
		verdict = s.watchLoops("", in.Step, loop.History.After)
	}
	if verdict.Kind == loop.Halt {
		s.halt(s.inLoop(verdict, ""))
	}
}
