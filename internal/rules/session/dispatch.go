package session

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// maxMisfires limits the tries with an agent that loses every prompt, or that always dies before its
// history can be read.
const maxMisfires = 3

// handOver is the only place that asks for a write to the agent. It leaves the
// Starting phase, and no attempt ever returns there.
func (s *step) handOver() {
	if s.Work.Lost {
		// Sending the whole prompt again could repeat finished work, so a person must decide.
		s.rejectAttempt(rejection.Cause{Kind: drover.RejectedRestartFailed, Detail: "it has forgotten what it did so far"})
		return
	}
	s.stay()
	if mechanism := s.Process.Sandbox; s.Work.attempt().Sandbox != mechanism {
		s.edit(s.Work.head()).Sandbox = mechanism
		s.edit(s.Work.attempt()).Sandbox = mechanism
	}
	attempt := s.Work.attempt()
	deliver := Deliver{
		ID: attempt.ID, Words: s.continueWords(), CompactFirst: s.Work.Wait.Compact,
		Policy: s.Work.head().Policy, Timed: s.ledger().Limits(budget.Time),
	}
	if deliver.Afterword = s.Delegation.Report; !s.Work.PromptKnown {
		deliver.Content, deliver.Afterword = s.Work.Root, strings.TrimSpace(s.Handoff+"\n\n"+deliver.Afterword)
		if deliver.Words != "" && deliver.Words != inheritPrompt {
			deliver.Words += recovery.CarriedPromptHeading
		}
	}
	s.Work.Phase, s.Work.Wait, s.Work.FailedChecks, s.Doubt = Running, Wait{}, 0, ""
	s.Branch = "" // The agent may switch branches, so none is expected any longer.
	s.recordAbout(attempt, drover.Event{Type: drover.EventHandover, Text: s.Payer})
	s.do(deliver)
}

func (s *step) continueWords() string {
	switch {
	case s.Work.Wait.Subtasks:
		return ""
	case s.Work.Continue != nil && s.Work.Continue.Origin == drover.OriginVerify:
		return s.Work.failedCheck()
	case s.Work.Continue != nil && len(s.Work.Abandoned) > 0:
		return abandonedPrompt(s.Work.Abandoned) + s.Work.announceAnswers()
	case s.Work.Continue != nil:
		// A failed check is repeated, since the agent may have lost it with the turn that was cut off.
		return strings.TrimSpace(recovery.ContinuePrompt + s.Work.announceAnswers() + "\n\n" + s.Work.failedCheck())
	case s.Work.Lineage[0].Inherits:
		return inheritPrompt
	case s.Work.Lineage[0].TakesUp != nil:
		return takeUpPrompt
	}
	return ""
}

func (Receipt) apply(s *step) {
	if s.Work.Phase == Running && s.Work.attempt().DispatchState == drover.DispatchPending {
		s.accept()
	}
}

func (in Undelivered) apply(s *step) {
	if s.Work.Phase != Running || s.Work.attempt().DispatchState != drover.DispatchPending {
		return
	}
	switch {
	case s.Work.Cut.Kind.final():
		s.reject(s.Work.attempt(), in.Cause)
		s.turnOverForGood()
	case in.Cause.Kind == drover.RejectedWriteFailed || in.Cause.Kind == drover.RejectedProviderExited:
		s.endAgent()
		if s.Work.Cut.Kind == "" {
			s.Work.Cut = Cut{Kind: CutAgentExited, Detail: "The agent exited as its turn began."}
		}
		s.misfire(in.Cause)
	default:
		s.rejectAttempt(in.Cause)
	}
}

func (s *step) accept() {
	s.Established, s.Work.Erased = true, false
	s.Work.forgetAnnounced()
	s.setDispatch(drover.DispatchAccepted)
}

func (s *step) setDispatch(state drover.DispatchState) {
	attempt := s.edit(s.Work.attempt())
	attempt.DispatchState = state
	s.recordAbout(attempt, dispatchEvent(attempt))
}

func (s *step) reject(message *Message, cause rejection.Cause) {
	message = s.edit(message)
	rejection.Write(&message.Message, cause)
	s.recordAbout(message, dispatchEvent(message))
}

func dispatchEvent(message *Message) drover.Event {
	return drover.Event{
		Type: drover.EventDispatch, DispatchState: message.DispatchState, Rejection: message.Rejection, Text: string(message.Reason),
	}
}

// rejectAttempt handles an attempt that the agent could not take. If it was the first attempt, the work
// ends as rejected. If it was a continue, the work is half done, so it is tried again if time may help.
func (s *step) rejectAttempt(cause rejection.Cause) {
	s.reject(s.Work.attempt(), cause)
	if s.Work.Continue == nil {
		s.finish(Result{Outcome: drover.OutcomeRejected})
		return
	}
	sentence := string(s.Work.Continue.Reason)
	if s.timeMayHelp(cause.Kind) {
		s.recover(recovery.Reading{Class: drover.FailureTransient, Label: "agent did not start", Detail: sentence}, drover.StopOther)
		return
	}
	s.finish(Result{
		Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Detail: sentence,
		Failure: &drover.Failure{Class: drover.FailureOther, Detail: sentence},
	})
}

func (s *step) timeMayHelp(kind drover.RejectionKind) bool {
	switch kind {
	case drover.RejectedHostStopped, drover.RejectedProviderStartFailed, drover.RejectedStartFailed, drover.RejectedHostFault:
		return true
	case drover.RejectedRestartFailed:
		// Agents do not say whether a conversation is gone or only out of reach.
		s.Work.Misfires++
		return !s.Work.Lost && s.Work.Misfires <= maxMisfires
	default:
		return false
	}
}

// weigh acts on what the history says about an attempt without a receipt.
func (s *step) weigh(evidence recovery.Evidence) {
	switch {
	case evidence == recovery.Found:
		s.accept()
		s.Work.PromptKnown = true
		s.recoverFromCut()
	case evidence == recovery.Absent:
		s.misfire(rejection.Cause{Kind: drover.RejectedNotDelivered})
	case s.Work.Continue != nil:
		// The work itself did arrive, and a second continue repeats none of it.
		s.recoverFromCut()
	default:
		s.finish(Result{
			Outcome: drover.OutcomeUnknown, StopReason: drover.StopUnknown,
			Detail: "Nobody can tell whether the agent got the message; look at its folder, " +
				"then use `drover retry {message}` to send it again or `drover resume {session}` to go on without it.",
		})
	}
}

// misfire handles a handover that provably did not arrive, and so is safe to
// make again under a new id.
func (s *step) misfire(cause rejection.Cause) {
	s.reject(s.Work.attempt(), cause)
	if s.Work.Continue != nil {
		s.recoverFromCut()
		return
	}
	if kind := s.Work.Cut.Kind; kind != CutDaemonDied && kind != CutSuspended {
		s.Work.Misfires++
	}
	if s.Work.Misfires > maxMisfires {
		s.finish(Result{Outcome: drover.OutcomeRejected})
		return
	}
	lost, retry := s.edit(s.Work.head()), s.derive(drover.OriginRetry)
	lost.RetriedAs, retry.RetryOf = retry.ID, lost.ID
	retry.Schedule, retry.After, retry.Deadline, retry.Verify, retry.MovedFrom = lost.Schedule, lost.After, lost.Deadline, lost.Verify, lost.MovedFrom
	retry.Terms, retry.Raised, retry.Review, retry.Merge, retry.Bound = lost.Terms, lost.Raised, lost.Review, lost.Merge, lost.Bound
	s.Work.Lineage = append(slices.Clip(s.Work.Lineage), retry)
	s.Work.Phase, s.Work.Cut = Starting, Cut{}
}
