package words

import (
	"cmp"

	"github.com/drover-sh/drover"
)

// A Tone is what a state means to a person. It is shown as a colour.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Quiet   Tone = "quiet"
	Strong  Tone = "strong"
	Good    Tone = "good"
	Active  Tone = "active"
	Warning Tone = "warning"
	Bad     Tone = "bad"
)

// OutcomeTone shows nothing as a failure in which nobody failed the user.
func OutcomeTone(outcome drover.Outcome, rejection *drover.Rejection, stopReason *drover.StopReason) Tone {
	switch outcome {
	case drover.OutcomeCompleted:
		return Good
	case drover.OutcomeStopped, drover.OutcomeSuperseded:
		return Quiet
	case drover.OutcomeRejected, drover.OutcomeNotAdmitted:
		if rejection != nil && rejection.Verdict == "" && stopReason == nil {
			return Quiet
		}
	default:
	}
	return Bad
}

// Standing is a message's outcome, or else what it is doing.
func Standing(message drover.Message) (string, Tone) {
	switch {
	case !message.Open():
		return string(message.Outcome), OutcomeTone(message.Outcome, message.Rejection, message.StopReasonID)
	case message.Wait == nil:
		return "running", Active
	case message.Wait.Cause == drover.WaitContinue, message.Wait.Cause == drover.WaitApproval, message.Wait.Cause == drover.WaitRemote:
		return "waiting", Warning
	case message.Wait.Cause == drover.WaitCheck:
		return "checking", Active
	}
	return "queued", Warning
}

// SessionStanding says of an idle session how its last message ended.
func SessionStanding(s drover.Session) (string, Tone) {
	if s.State == drover.SessionIdle && s.Current != nil {
		return Standing(*s.Current)
	}
	tones := map[drover.SessionState]Tone{
		drover.SessionHalted: Bad, drover.SessionPaused: Bad, drover.SessionRunning: Active,
		drover.SessionWaiting: Warning, drover.SessionClosed: Quiet,
	}
	return string(s.State), tones[s.State]
}

// NeedTone tells what only waits for a person from what went wrong.
func NeedTone(need drover.Need) Tone {
	if StandsForTask(need) {
		return TaskTone(*need.Task)
	}
	if need.Kind == drover.NeedApproval || need.Kind == drover.NeedPaused || need.Kind == drover.NeedReview {
		return Warning
	}
	return Bad
}

// HostTone is that of a host's state.
func HostTone(state drover.HostState) Tone {
	tones := map[drover.HostState]Tone{drover.HostUp: Good, drover.HostDraining: Warning, drover.HostAway: Bad}
	return cmp.Or(tones[state], Quiet)
}

// Answered says where an approval stands. A question is neither approved nor denied.
func Answered(a drover.Approval) string {
	switch {
	case a.Question && a.State == drover.ApprovalApproved:
		return "answered"
	case a.Question && (a.State == drover.ApprovalDenied || a.State == drover.ApprovalExpired):
		return "left to the agent"
	}
	return string(a.State)
}

// Unanswered says what becomes of an approval at its deadline.
func Unanswered(a drover.Approval) string {
	a.State = drover.ApprovalDenied
	return Answered(a)
}
