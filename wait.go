package drover

import "time"

// A Wait says why open work is not running, and what frees it.
type Wait struct {
	Cause WaitCause `json:"cause"`
	// Label is the cause in a few words, such as "5h usage limit".
	Label string `json:"label"`
	// Until is when drover goes on by itself. It is null if no clock decides.
	Until *time.Time `json:"until"`
	// Count is the number of the coming continue, out of Limit.
	Count int `json:"count,omitempty"`
	Limit int `json:"limit,omitempty"`
	// Behind is the message that stands in the way.
	Behind MessageID `json:"behind,omitempty"`
	// Approval is the one that it waits for. Until is then its deadline.
	Approval ApprovalID `json:"approval,omitempty"`
	// Remedy is the command that ends the wait now.
	Remedy string `json:"remedy,omitempty"`
	// RaisesBudget is set if Remedy carries halted work on, which a plain resume would give up.
	RaisesBudget bool `json:"raisesBudget,omitempty"`
}

// WaitCause is the kind of a [Wait].
type WaitCause string

// The causes of a wait. All but the first nine are also reasons of admission.
const (
	WaitContinue       WaitCause = "continue"
	WaitApproval       WaitCause = "approval"
	WaitCheck          WaitCause = "check"
	WaitSubtasks       WaitCause = "subtasks"
	WaitRemote         WaitCause = "remote" // A git remote, or a folder that is slow to answer.
	WaitAttached       WaitCause = "attached"
	WaitBranchSwitched WaitCause = "branch_switched"
	WaitHostAway       WaitCause = "host_away"
	WaitDaemonDown     WaitCause = "daemon_down" // Only a [Span] has this one.
	WaitAfter          WaitCause = WaitCause(AdmissionAfter)
	WaitSessionHalted  WaitCause = WaitCause(AdmissionSessionHalted)
	WaitSessionBusy    WaitCause = WaitCause(AdmissionSessionBusy)
	WaitSessionPaused  WaitCause = WaitCause(AdmissionSessionPaused)
	WaitAccountHeld    WaitCause = WaitCause(AdmissionAccountHeld)
	WaitNoFreeSlot     WaitCause = WaitCause(AdmissionNoFreeSlot)
)

// ContinueSettings govern automatic continues in every session.
type ContinueSettings struct {
	Enabled bool `json:"enabled"`
	// Limit is the most continues for one stretch of failures.
	Limit int `json:"limit"`
	// TimesOff counts how often continues were turned off. A wait that is kept outside the daemon, as by
	// the plugin, uses it to notice an "off" even if continues are on again when the wait ends.
	TimesOff int `json:"timesOff,omitempty"`
}

// A ContinueChange sets those of the [ContinueSettings] that are not nil.
type ContinueChange struct {
	Enabled *bool `json:"enabled,omitempty"`
	Limit   *int  `json:"limit,omitempty"`
}
