package drover

// Disposition is admission's answer to a message.
type Disposition string

const (
	// DispositionRun means that the message starts now.
	DispositionRun Disposition = "run"
	// DispositionQueued means that the message is accepted, and starts later.
	DispositionQueued Disposition = "queued"
	// DispositionIgnore means that the message is not meant for drover, or asked to be dropped.
	DispositionIgnore Disposition = "ignore"
	// DispositionBlocked means that the message is meant for drover, but is not allowed.
	DispositionBlocked Disposition = "blocked"
	// DispositionError means that admission itself failed. Nothing was stored.
	DispositionError Disposition = "error"
)

// Admitted reports whether the message became live work.
func (d Disposition) Admitted() bool { return d == DispositionRun || d == DispositionQueued }

// AdmissionReason explains every [Disposition] but run.
type AdmissionReason string

// The reasons for ignore.
const (
	AdmissionDroppedWhileBusy AdmissionReason = "dropped_while_busy"
	AdmissionOwnMessage       AdmissionReason = "own_message"
	AdmissionBotMessage       AdmissionReason = "bot_message"
	AdmissionNotAddressed     AdmissionReason = "not_addressed"
)

// The reasons for blocked.
const (
	AdmissionIdentityRejected AdmissionReason = "identity_rejected"
	AdmissionSessionClosed    AdmissionReason = "session_closed"
	AdmissionSessionHalted    AdmissionReason = "session_halted"
	AdmissionBudgetSpent      AdmissionReason = "budget_spent"
	AdmissionRateLimited      AdmissionReason = "rate_limited"
	AdmissionTooManyOpen      AdmissionReason = "too_many_open_messages"
	AdmissionInvalidContent   AdmissionReason = "invalid_content"
	AdmissionCannotStart      AdmissionReason = "cannot_start"
	AdmissionAfterFailed      AdmissionReason = "after_not_completed"
)

// The reasons for queued.
const (
	AdmissionSessionBusy   AdmissionReason = "session_busy"
	AdmissionSessionPaused AdmissionReason = "session_paused"
	AdmissionAfter         AdmissionReason = "after"
	AdmissionAccountHeld   AdmissionReason = "account_held"
	AdmissionNoFreeSlot    AdmissionReason = "no_free_slot"
)

// The reasons for error.
const (
	AdmissionIDReused         AdmissionReason = "id_reused"
	AdmissionStoreUnavailable AdmissionReason = "store_unavailable"
)

// MarshalJSON writes the absent reason of run as null.
func (r AdmissionReason) MarshalJSON() ([]byte, error) { return nullIfEmpty(r) }

// DiscardReason tells those who wait on a message why it never became work.
type DiscardReason string

// DiscardAdmissionRejected goes with ignore, blocked and error.
const DiscardAdmissionRejected DiscardReason = "admission_rejected"

// MarshalJSON writes the absent reason as null.
func (r DiscardReason) MarshalJSON() ([]byte, error) { return nullIfEmpty(r) }

// IfBusy says what a message does when its session already has work.
type IfBusy string

const (
	// IfBusyQueue waits in order, also behind a waiting continue.
	IfBusyQueue IfBusy = "queue"
	// IfBusyFollowUp waits in order too, but a continue that waits ahead of it starts at once. It also
	// lifts a pause, though not a halt.
	IfBusyFollowUp IfBusy = "follow-up"
	// IfBusyInterrupt stops a running turn or cancels a waiting continue, and goes first. It also lifts a
	// pause.
	IfBusyInterrupt IfBusy = "interrupt"
	// IfBusyDrop has the message ignored if the session is busy.
	IfBusyDrop IfBusy = "drop"
)
