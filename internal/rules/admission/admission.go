// Package admission decides whether a message runs now, waits in the queue or is turned away. Every
// message passes through [Decide], whatever its origin, and gets one disposition with a reason.
package admission

import (
	"cmp"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// MaxOpenMessages is how many messages of one session may lack an outcome.
const MaxOpenMessages = 1000

// Facts are what admission knows about a message and the world it arrives in.
type Facts struct {
	// NotForUs is set to the reason if a chat message should be ignored. Stranger is set if its author is
	// not among the allowed users.
	NotForUs drover.AdmissionReason
	Stranger bool

	IfBusy drover.IfBusy
	// Fault is what drover's own checks found: bad content, or a new session
	// whose agent cannot be started.
	Fault rejection.Cause

	// Session names the session, for the advice in a refusal.
	Session string
	// TokenEnded is set if the sender's token has expired or is revoked.
	TokenEnded  bool
	RateLimited bool
	Breach      budget.Breach

	// After is the message that this one comes after, if any.
	After *drover.Message

	SessionClosed bool
	SessionHalted bool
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
	// Sentence, Rule and StopReason are set where a guard turned it away.
	Sentence   string
	Rule       string
	StopReason drover.StopReason
	// Remedy is the command that raises the budget which turned it away.
	Remedy string
	Raise  *drover.Raise
}

// Decide returns the first disposition that fits.
func Decide(f Facts) Decision {
	switch {
	case f.NotForUs != "":
		return Decision{Disposition: drover.DispositionIgnore, Reason: f.NotForUs, Cause: rejection.Cause{Kind: drover.RejectedCancelled}}
	case f.IfBusy == drover.IfBusyDrop && f.SessionBusy:
		return Decision{Disposition: drover.DispositionIgnore, Reason: drover.AdmissionDroppedWhileBusy, Cause: rejection.Cause{
			Kind: drover.RejectedCancelled, Detail: "the session is busy, and --if-busy is drop",
		}}

	case f.Stranger:
		return guarded(drover.AdmissionIdentityRejected, drover.StopIdentityRejected, "allowed_users",
			"The sender is not among the allowed users; the owner can add them to the config.")
	case f.TokenEnded:
		return guarded(drover.AdmissionIdentityRejected, drover.StopIdentityRejected, "token",
			"The sender's token has expired or was revoked; use `drover retry {message}` to send the message again.")
	case f.SessionClosed:
		return blocked(drover.AdmissionSessionClosed, rejection.Cause{Kind: drover.RejectedChatClosed})
	case f.SessionHalted:
		return guarded(drover.AdmissionSessionHalted, 0, "", fmt.Sprintf(
			"A guard halted the session; see why with `drover status %s`, then use `drover resume %[1]s` and send again.", f.Session))
	case f.Breach.Found():
		decision := guarded(drover.AdmissionBudgetSpent, drover.StopBudgetExceeded, f.Breach.Rule(), fmt.Sprintf(
			"The message did not run, since %s; %s, then use `drover retry {message}`.", f.Breach, f.Breach.Remedy(f.Session)))
		if f.Breach.Scope != budget.Day {
			decision.Remedy, decision.Raise = f.Breach.Command(f.Session), f.Breach.Raise()
		}
		return decision
	case f.OpenMessages >= MaxOpenMessages:
		return blocked(drover.AdmissionTooManyOpen, rejection.Cause{Kind: drover.RejectedQueueFull})
	case f.RateLimited:
		return guarded(drover.AdmissionRateLimited, 0, "api.sends_per_minute",
			"This token sends more messages than api.sends_per_minute allows; wait a minute, then send again under a new id.")
	case f.Fault.Kind != "" && rejection.Category(f.Fault.Kind) == drover.CategoryContent:
		return blocked(drover.AdmissionInvalidContent, f.Fault)
	case f.Fault.Kind != "":
		return blocked(drover.AdmissionCannotStart, f.Fault)
	case f.After != nil && !f.After.Open() && f.After.Outcome != drover.OutcomeCompleted:
		return guarded(drover.AdmissionAfterFailed, 0, "", cmp.Or(f.After.Warning, fmt.Sprintf(
			"The message did not run, since it comes after %s, which ended %s; use `drover retry %[1]s`, and then `drover retry {message}`.", f.After.ID, f.After.Outcome)))

	// A pause is checked before the other reasons to queue, since only a person can end it and they need
	// to be told.
	case f.SessionPaused:
		return queued(drover.AdmissionSessionPaused)
	case f.After != nil && f.After.Open():
		return queued(drover.AdmissionAfter)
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
	return Decision{Disposition: drover.DispositionBlocked, Reason: reason, Cause: cause}
}

func guarded(reason drover.AdmissionReason, stopReason drover.StopReason, rule, sentence string) Decision {
	decision := blocked(reason, rejection.Cause{Kind: drover.RejectedCancelled})
	decision.StopReason, decision.Rule, decision.Sentence = stopReason, rule, sentence
	return decision
}

func queued(reason drover.AdmissionReason) Decision {
	return Decision{Disposition: drover.DispositionQueued, Reason: reason}
}

// Stamp writes the decision on its message. If the message is not admitted, this also gives it its
// outcome.
func (d Decision) Stamp(message *drover.Message, now time.Time) {
	message.Disposition, message.AdmissionReason = d.Disposition, d.Reason
	if d.Disposition.Admitted() {
		message.DispatchState = drover.DispatchPending
		return
	}
	rejection.Write(message, d.Cause)
	if d.Sentence != "" {
		message.Reason, message.Remedy = drover.OptionalText(rejection.Address(d.Sentence, message.ID, message.Session)), d.Remedy
		message.Raise = d.Raise
	}
	if d.StopReason != 0 {
		message.StopReasonID, message.StopReason = &d.StopReason, drover.OptionalText(d.StopReason.Caption())
		message.StopDetail = message.Reason
	}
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
	Decision{
		Disposition: drover.DispositionError, Reason: reason, Cause: rejection.Cause{Kind: drover.RejectedHostFault}, Sentence: sentence,
	}.Stamp(message, now)
	message.CreatedAt = now
}

// LogAttrs describes a message's admission for the daemon's log.
func LogAttrs(m drover.Message) []any {
	return []any{"id", m.ID, "session", m.Session, "origin", m.Origin, "disposition", m.Disposition, "reason", m.AdmissionReason}
}
