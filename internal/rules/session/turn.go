package session

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func (Answering) apply(s *step) {
	if s.Work.Phase == Running {
		s.gotThrough()
	}
}

// gotThrough notes that the model has answered, and lifts the hold that this turn was trying. A turn that
// was not trying a hold lifts none, since it may have begun before the limit was hit.
func (s *step) gotThrough() {
	s.Model = s.workModel()
	if s.Work.Probe && !s.hold().Blocks(s.world.Now) {
		s.liftHold()
		s.Work.Probe = false
	}
}

func (in Observed) apply(s *step) {
	if s.Work.Phase == Running && s.Work.Printed < maxPrinted {
		s.record(in.Event)
	}
}

func (in Stalled) apply(s *step) {
	if s.Work.Phase == Running && s.Work.Cut.Kind == "" {
		s.interrupt(Cut{Kind: CutStalled, Detail: in.Detail})
	}
}

func (in TurnEnded) apply(s *step) {
	if s.Work.Phase != Running {
		return
	}
	accepted := s.Work.attempt().DispatchState == drover.DispatchAccepted
	s.Work.Erased = in.ErasedPrompt
	if accepted && !in.ErasedPrompt {
		s.Work.PromptKnown = true
	}
	if in.Answer != "" || in.Kind == recovery.Answered {
		head := s.edit(s.Work.head())
		head.Text = head.Text[:min(s.Work.Kept, len(head.Text))] + in.Answer
	}
	if len(in.Abandoned) > 0 {
		s.notice("Background work was still running after the answer, and is ended: " + nameWork(in.Abandoned) + ".")
	}
	if in.Unfit || !accepted {
		s.endAgent()
	}

	switch cut := s.Work.Cut.Kind; {
	case s.Work.Cut.Yields && accepted && in.Kind == recovery.Answered:
		s.turnEndedByAgent(in)
	case cut.final():
		s.turnOverForGood()
	case !accepted:
		// Without a receipt, the end of a turn does not prove that the prompt arrived. The history is read
		// once the process is gone.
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
	if in.Kind == recovery.Silent && s.Role.Review != "" {
		in.Kind = recovery.Answered // The review handles silence itself: it asks once more, and then gives up.
	}
	switch in.Kind {
	case recovery.Answered:
		s.gotThrough()
		s.Continues, s.Handoff, s.Delegation.Report = 0, "", ""
		s.tellOfUnreportedSpend()
		s.Work.Unknown = Unknown{}
		if len(in.Abandoned) > 0 {
			s.answeredTooSoon(in.Abandoned)
			return
		}
		s.Work.Abandoned = nil
		s.answered()
	case recovery.Refused:
		s.gotThrough()
		s.finish(Result{
			Outcome: drover.OutcomeFailed, StopReason: drover.StopContentFilter,
			Detail: sentence("the provider's content filter refused it", in.Failure.Detail, "reword the task in a new session"),
		})
	case recovery.Truncated:
		s.gotThrough()
		s.Work.Kept = len(s.Work.head().Text)
		s.recover(other("output limit", "The answer was cut at the model's token limit."), drover.StopMaxTokens)
	case recovery.Silent:
		s.recover(other("no output", "The turn ended with no output at all."), drover.StopOther)
	case recovery.Interrupted:
		s.recover(other("turn cancelled", "The agent cancelled its own turn."), drover.StopOther)
	case recovery.Errored:
		s.recover(in.Failure, drover.StopOther)
	}
}

// turnOverForGood handles the end of a turn that a person or a guard cut. The message gets its outcome
// only once its processes are gone, so that whoever waits for it can rely on that.
func (s *step) turnOverForGood() {
	if s.Work.Cut.Kind == CutInterrupted {
		s.turnWasCut()
	} else {
		s.endAgent()
	}
}

// turnWasCut handles a turn that is over although the agent did not end it.
func (s *step) turnWasCut() {
	s.Work.releaseTickets()
	noReceipt := s.Work.attempt().DispatchState == drover.DispatchPending
	if noReceipt {
		s.setDispatch(drover.DispatchUnknown)
	}
	switch {
	case s.Work.Cut.Kind.final():
		s.finishCut(s.Work.Cut)
	case noReceipt:
		s.Work.Phase = Checking
	default:
		s.recoverFromCut()
	}
}
