package session

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func (Answering) apply(s *step) {
	if s.Task.Phase == Running {
		s.gotThrough()
	}
}

// gotThrough follows an answer from the model. It lifts the hold that this turn
// was trying. Another turn's answer says nothing: it may have begun before the
// limit was hit.
func (s *step) gotThrough() {
	s.Model = s.taskModel()
	if s.Task.Probe && !s.duties.Hold.Blocks(s.world.Now) {
		s.duties.Hold, s.Task.Probe = account.Hold{}, false
	}
}

func (in Observed) apply(s *step) {
	if s.Task.Phase == Running {
		s.record(in.Event)
	}
}

// TurnIsOver is what an agent hears when it asks to run a tool too late.
const TurnIsOver = "This turn is over, so the call was not run."

// This is the gate that every tool call passes.
func (in ToolAsks) apply(s *step) {
	if s.Task.Phase != Running || s.Task.Cut.Kind != "" {
		s.do(AnswerTool{Ticket: in.Ticket, Reason: TurnIsOver})
		return
	}
	s.do(AnswerTool{Ticket: in.Ticket, Allow: true})
}

func (in Spent) apply(s *step) {
	s.Usage = s.Usage.Plus(in.Usage)
	if s.Task.Phase != Running {
		return
	}
	if s.Task.Continue != nil {
		attempt := s.edit(s.Task.Continue)
		attempt.Usage = attempt.Usage.Plus(in.Usage)
	}
	head := s.edit(s.Task.head())
	head.Usage = head.Usage.Plus(in.Usage)
	s.record(drover.Event{Type: drover.EventUsage, Usage: new(head.Usage)})
}

func (in Stalled) apply(s *step) {
	if s.Task.Phase == Running && s.Task.Cut.Kind == "" {
		s.interrupt(Cut{Kind: CutStalled, Detail: in.Detail})
	}
}

func (in TurnEnded) apply(s *step) {
	if s.Task.Phase != Running {
		return
	}
	accepted := s.Task.attempt().DispatchState == drover.DispatchAccepted
	if accepted && !in.ErasedPrompt {
		s.Task.PromptKnown = true
	}
	if in.Answer != "" || in.Kind == recovery.Answered {
		head := s.edit(s.Task.head())
		head.Text = head.Text[:min(s.Task.Kept, len(head.Text))] + in.Answer
	}
	if in.Unfit || !accepted {
		s.endAgent()
	}

	switch cut := s.Task.Cut.Kind; {
	case cut.byPerson():
		s.turnOverByPerson()
	case !accepted:
		// An end that names no prompt proves nothing. The history is asked once
		// the process is gone.
	case cut != "" && in.Kind != recovery.Answered && in.Kind != recovery.Refused:
		// Whatever error the agent reports now, drover's own cut is the cause.
		s.recoverFromCut()
	default:
		s.turnEndedByAgent(in)
	}
}

func (s *step) turnEndedByAgent(in TurnEnded) {
	other := func(label, detail string) recovery.Reading {
		return recovery.Reading{Class: drover.FailureOther, Label: label, Detail: detail}
	}
	switch in.Kind {
	case recovery.Answered:
		s.gotThrough()
		s.Continues = 0
		s.finish(result{outcome: drover.OutcomeCompleted, stopReason: drover.StopNormal})
	case recovery.Refused:
		s.gotThrough()
		s.finish(result{
			outcome: drover.OutcomeFailed, stopReason: drover.StopContentFilter,
			detail: sentence("the provider's content filter refused it", in.Failure.Detail, "reword the task in a new session"),
		})
	case recovery.Truncated:
		s.gotThrough()
		s.Task.Kept = len(s.Task.head().Text)
		s.recover(other("output limit", "The answer was cut at the model's token limit."), drover.StopMaxTokens)
	case recovery.Silent:
		s.recover(other("no output", "The turn ended with no output at all."), drover.StopOther)
	case recovery.Interrupted:
		s.recover(other("turn cancelled", "The agent cancelled its own turn."), drover.StopOther)
	case recovery.Errored:
		s.recover(in.Failure, drover.StopOther)
	}
}

// turnOverByPerson follows the end of a turn that a person cut. A stopped
// message gets its outcome only when its processes are gone, so that whoever
// waits on it can rely on that.
func (s *step) turnOverByPerson() {
	if s.Task.Cut.Kind == CutInterrupted {
		s.turnWasCut()
	} else {
		s.endAgent()
	}
}

// turnWasCut follows a turn that is over without an ending of the agent's own.
func (s *step) turnWasCut() {
	noReceipt := s.Task.attempt().DispatchState == drover.DispatchPending
	if noReceipt {
		s.setDispatch(drover.DispatchUnknown)
	}
	switch {
	case s.Task.Cut.Kind.byPerson():
		s.finishStopped(s.Task.Cut)
	case noReceipt:
		s.Task.Phase = Checking
	default:
		s.recoverFromCut()
	}
}
