package session

import (
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// maxFixes is how often a failed check goes back to the agent.
const maxFixes = 3

// answered handles the agent's final answer. If the message has a verify command, that must still pass.
func (s *step) answered() {
	completed := Result{Outcome: drover.OutcomeCompleted, StopReason: drover.StopNormal}
	s.Work.Cut, s.Work.Interim = Cut{}, s.Delegation.Pending
	if s.Work.head().Verify == "" || s.Work.Interim {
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
	before := head.Check
	if check.Run = 1; before != nil {
		check.Run += before.Run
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
		s.failCheck(fmt.Sprintf("the check still fails after %d tries to fix it", maxFixes), s.showsOutput())
	case check.OnBase != nil && !check.OnBase.Passed && before != nil && SameFailure(*before, check):
		s.failCheck("a try to fix the check left its failure as it was", s.showsOutput())
	default:
		// The agent will run the failing command again, which is no loop.
		s.Work.Phase, s.Work.Kept, s.Work.Loops = Waiting, 0, Loops{}
		s.Work.Wait = Wait{Label: "check failed", Until: s.world.Now, Free: true, Origin: drover.OriginVerify, StopReason: drover.StopOther}
	}
}

func (s *step) showsOutput() string {
	return fmt.Sprintf("`drover show %s` has the end of its output", s.Work.Root)
}

func (s *step) failCheck(cause, advice string) {
	check := s.Work.head().Check
	if onBase := words.OnBase(*check); onBase != "" {
		advice = onBase + "; " + advice
	}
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
	order := "Fix the cause, and do not"
	switch base := head.Check.OnBase; {
	case base == nil:
	case base.Passed:
		order = fmt.Sprintf("It passes on the commit that you started from, %.10s, so look for the cause in your changes. ", base.Commit) + order
	default:
		order = fmt.Sprintf("It also fails on the commit that you started from, %.10s. If making it pass is your task, or your changes "+
			"add a failure, fix the cause. Otherwise say that it was failing already, and stop. Do not", base.Commit)
	}
	return fmt.Sprintf("The task is not done until this command passes, and it failed (%s):\n%s\nThe end of its output:\n%s\n"+
		"%s weaken the check or its tests to pass. It runs again when you finish. This is try %d of %d.",
		head.Check.Ending, text.Fence(head.Verify), text.Fence(head.Check.Output), order, head.Check.Run, maxFixes)
}

// noise matches what differs between two runs of the same code: dates and times, durations, the folders of
// absolute paths, and addresses.
var noise = lazily(`\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d:\d\d([.,]\d+)?|\b(\d+(\.\d+)? ?(ns|[µum]s|s|m|h|secs?|seconds?|min))+\b|\(cached\)|` +
	`\B/(tmp|var/folders)/\S*|\B/([^\s/]+/)+|\b0x[0-9a-f]+`)

// cutOutput is a length from which a check's output may have lost its start.
const cutOutput = 7 << 10

// SameFailure reports whether two runs of a check failed alike, apart from times and paths.
func SameFailure(a, b drover.Check) bool {
	gist := func(output string) string {
		if len(output) >= cutOutput {
			_, output, _ = strings.Cut(output, "\n")
		}
		return strings.Join(strings.Fields(noise().ReplaceAllString(output, " ")), " ")
	}
	x, y := gist(a.Output), gist(b.Output)
	bothCut := min(len(a.Output), len(b.Output)) >= cutOutput && x != "" && y != ""
	return a.Ending == b.Ending && (x == y || bothCut && (strings.HasSuffix(x, y) || strings.HasSuffix(y, x)))
}
