package session

import (
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// maxFixes is how often a failed check goes back to the agent.
const maxFixes = 3

// answered handles the agent's final answer. If the message has a verify command, that must still pass.
func (s *step) answered() {
	completed := Result{Outcome: drover.OutcomeCompleted, StopReason: drover.StopNormal}
	s.Work.Cut = Cut{}
	if s.Work.head().Verify == "" {
		s.finish(completed)
		return
	}
	s.withdrawAsks()
	s.settleContinue(completed)
	s.leaveTurn(Verifying)
}

func (s *step) startCheck() {
	command := s.Work.head().Verify
	s.record(drover.Event{Type: drover.EventCheck, Text: command})
	s.do(RunCheck{Command: command})
}

func (in Checked) apply(s *step) {
	if s.Work.Phase != Verifying || s.FolderOp == NoFolderOp {
		return
	}
	if s.FolderOp = NoFolderOp; in.Aborted || s.Work.Cut.Kind != "" {
		return
	}
	head, check := s.edit(s.Work.head()), in.Check
	if check.Run = 1; head.Check != nil {
		check.Run += head.Check.Run
	}
	head.Check = &check
	s.record(drover.Event{Type: drover.EventCheck, Check: &check})

	switch {
	case check.Passed:
		s.Work.Checked = in.Content
		s.finish(Result{Outcome: drover.OutcomeCompleted, StopReason: drover.StopNormal})
	case s.asks(true):
		// Sending it back would have the agent guess the answer. It cannot complete either, since that promises a check that passed.
		head.Question = true
		s.failCheck("the agent asked a question, and the check fails", fmt.Sprintf("answer with `drover send -s %s`", s.Name))
	case check.Run > maxFixes:
		s.failCheck(fmt.Sprintf("the check still fails after %d tries to fix it", maxFixes), fmt.Sprintf("`drover show %s` has the end of its output", s.Work.Root))
	default:
		// The agent will run the failing command again, which is no loop.
		s.Work.Phase, s.Work.Kept, s.Work.Loops = Waiting, 0, Loops{}
		s.Work.Wait = Wait{Label: "check failed", Until: s.world.Now, Free: true, Origin: drover.OriginVerify, StopReason: drover.StopOther}
	}
}

func (s *step) failCheck(cause, advice string) {
	check := s.Work.head().Check
	s.finish(Result{
		Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Detail: sentence(cause, check.Ending, advice), Label: "check failed",
		Failure: &drover.Failure{Class: drover.FailureOther, Detail: "The check failed: " + check.Ending},
	})
}

// failedCheck words the check that the agent is to fix, if there is one.
func (t Work) failedCheck() string {
	head := t.head()
	if head.Check == nil {
		return ""
	}
	return fmt.Sprintf("The task is not done until this command passes, and it failed (%s):\n%s\nThe end of its output:\n%s\n"+
		"Fix the cause, and do not weaken the check or its tests to pass. It runs again when you finish. This is try %d of %d.",
		head.Check.Ending, text.Fence(head.Verify), text.Fence(head.Check.Output), head.Check.Run, maxFixes)
}
