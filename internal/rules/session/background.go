package session

import (
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const abandonedLabel = "background work ended"

// answeredTooSoon handles an answer whose background work did not finish in time. Only the agent knows
// whether that work mattered, so it gets one more turn. If it happens again, or continues are off, the
// message fails.
func (s *step) answeredTooSoon(work []string) {
	s.Work.Cut = Cut{}
	if len(s.Work.Abandoned) > 0 || !s.world.Policy.Enabled {
		cause := "Background work was ended before it finished: " + nameWork(work)
		s.finish(Result{
			Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Label: abandonedLabel,
			Failure: &drover.Failure{Class: drover.FailureOther, Detail: cause},
			Detail:  sentence(cause, "", fmt.Sprintf("if it is needed, raise continue.background, then use `drover retry %s`", s.Work.head().ID)),
		})
		return
	}
	s.withdrawAsks()
	s.settleContinue(Result{Outcome: drover.OutcomeCompleted, StopReason: drover.StopNormal})
	// The agent may run the same command again, which is no loop.
	s.Work.Abandoned, s.Work.Kept, s.Work.Loops = work, 0, Loops{}
	s.wait(Wait{Label: abandonedLabel, Until: s.world.Now, Free: true, StopReason: drover.StopOther})
}

func abandonedPrompt(work []string) string {
	return "This background work was still running after your answer, and was ended before it finished:\n" +
		text.Fence(strings.Join(work, "\n")) + "\n" +
		"Nothing can keep running once you have answered. If the task needs that work, run it again and wait for its result. " +
		"Leave nothing running, then give your whole final answer again, and say what did not finish."
}

func nameWork(work []string) string { return text.Line(strings.Join(work, "; "), 2*callLength) }
