// Package admission gives every message, whatever its origin, one disposition.
package admission

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// MaxOpenMessages is how many messages of one session may lack an outcome.
const MaxOpenMessages = 1000

// Facts are what admission knows about a message and the world it arrives in.
type Facts struct {
	IfBusy drover.IfBusy
	// Fault is what drover's own checks found: bad content, or a new session
	// whose agent cannot be started.
	Fault rejection.Cause

	SessionClosed bool
	OpenMessages  int
	SessionBusy   bool
	SessionPaused bool
	AccountHeld   bool
	SlotFree      bool
}

// A Decision is a disposition with its reason.
type Decision struct {
	Disposition drover.Disposition
	Reason      drover.AdmissionReason
	// Cause is why a message that is not admitted never reaches the agent.
	Cause rejection.Cause
}

// Decide returns the first disposition that fits.
func Decide(f Facts) Decision {
	switch {
	case f.IfBusy == drover.IfBusyDrop && f.SessionBusy:
		return Decision{drover.DispositionIgnore, drover.AdmissionDroppedWhileBusy, rejection.Cause{
			Kind: drover.RejectedCancelled, Detail: "the session is busy, and --if-busy is drop",
		}}

	case f.SessionClosed:
		return blocked(drover.AdmissionSessionClosed, rejection.Cause{Kind: drover.RejectedChatClosed})
	case f.OpenMessages >= MaxOpenMessages:
		return blocked(drover.AdmissionTooManyOpen, rejection.Cause{Kind: drover.RejectedQueueFull})
	case f.Fault.Kind != "" && rejection.Category(f.Fault.Kind) == drover.CategoryContent:
		return blocked(drover.AdmissionInvalidContent, f.Fault)
	case f.Fault.Kind != "":
		return blocked(drover.AdmissionCannotStart, f.Fault)

	// A paused session has nothing running, and only a person can help it. So
	// that is its reason, even when other messages wait there.
	case f.SessionPaused:
		return queued(drover.AdmissionSessionPaused)
	case f.SessionBusy:
		return queued(drover.AdmissionSessionBusy)
	case f.AccountHeld:
		return queued(drover.AdmissionAccountHeld)
	case !f.SlotFree:
		return queued(drover.AdmissionNoFreeSlot)
	}
	return Decision{Disposition: drover.DispositionRun}
}

func blocked(reason drover.AdmissionReason, cause rejection.Cause) Decision {
	return Decision{drover.DispositionBlocked, reason, cause}
}

func queued(reason drover.AdmissionReason) Decision {
	return Decision{Disposition: drover.DispositionQueued, Reason: reason}
}

// Stamp writes the decision on its message. One that is not admitted ends here.
func (d Decision) Stamp(message *drover.Message, now time.Time) {
	message.Disposition, message.AdmissionReason = d.Disposition, d.Reason
	if d.Disposition.Admitted() {
		message.DispatchState = drover.DispatchPending
		return
	}
	rejection.Write(message, d.Cause)
	message.DiscardReason = drover.DiscardAdmissionRejected
	message.EndedAt = &now
	message.Outcome = drover.OutcomeNotAdmitted
	if d.Reason == drover.AdmissionInvalidContent || d.Reason == drover.AdmissionCannotStart {
		message.Outcome = drover.OutcomeRejected
	}
}

// Fail marks a message for which admission itself could not do its work. It is
// never stored, and the sentence is all that its sender learns.
func Fail(message *drover.Message, reason drover.AdmissionReason, sentence string, now time.Time) {
	Decision{drover.DispositionError, reason, rejection.Cause{Kind: drover.RejectedHostFault}}.Stamp(message, now)
	message.CreatedAt, message.Reason = now, drover.OptionalText(sentence)
}
