package drover

// A Rejection is the typed fact that a message never reached its agent.
type Rejection struct {
	// Kind is empty when the record names none that this version knows.
	Kind     RejectionKind     `json:"kind" nullable:"true"`
	Category RejectionCategory `json:"category"`
	Verdict  RejectionVerdict  `json:"verdict" nullable:"true"`
}

// RejectionCategory groups the kinds of rejection.
type RejectionCategory string

// The categories of rejection.
const (
	CategoryWithdrawn   RejectionCategory = "withdrawn"
	CategoryUndelivered RejectionCategory = "undelivered"
	CategoryStartFailed RejectionCategory = "startFailed"
	CategoryContent     RejectionCategory = "content"
	CategoryTransport   RejectionCategory = "transport"
)

// RejectionVerdict says whether a rejection is a failure. It is empty if nothing went wrong, as for a
// cancel.
type RejectionVerdict string

// VerdictFailure marks a rejection that should be shown as a failure.
const VerdictFailure RejectionVerdict = "failure"

// MarshalJSON writes no verdict as null.
func (v RejectionVerdict) MarshalJSON() ([]byte, error) { return nullIfEmpty(v) }

// RejectionKind is the exact cause of a rejection.
type RejectionKind string

// The kinds of rejection. docs/delivery.md says when each arises.
const (
	RejectedCancelled RejectionKind = "cancelled"

	RejectedHostRestarted  RejectionKind = "hostRestarted"
	RejectedChatClosed     RejectionKind = "chatClosed"
	RejectedNotDelivered   RejectionKind = "notDelivered"
	RejectedProviderExited RejectionKind = "providerExited"
	RejectedHostStopped    RejectionKind = "hostStopped"

	RejectedProviderStartFailed       RejectionKind = "providerStartFailed"
	RejectedStartFailed               RejectionKind = "startFailed"
	RejectedRestartFailed             RejectionKind = "restartFailed"
	RejectedNotSignedIn               RejectionKind = "notSignedIn"
	RejectedCLIMissing                RejectionKind = "cliMissing"
	RejectedAgentCommandNotRunnable   RejectionKind = "agentCommandNotRunnable"
	RejectedLaunchFolderMissing       RejectionKind = "launchFolderMissing"
	RejectedHistoryTooLarge           RejectionKind = "historyTooLarge"
	RejectedHistoryInOtherAccount     RejectionKind = "historyInOtherAccount"
	RejectedManagedAccountEnvOverride RejectionKind = "managedAccountEnvOverride"
	RejectedAccountSwitchInProgress   RejectionKind = "accountSwitchInProgress"
	RejectedManagedAccountUnsupported RejectionKind = "managedAccountUnsupported"

	RejectedProviderRejected     RejectionKind = "providerRejected"
	RejectedCommandRefused       RejectionKind = "commandRefused"
	RejectedAttachmentInvalid    RejectionKind = "attachmentInvalid"
	RejectedAttachmentUnreadable RejectionKind = "attachmentUnreadable"
	RejectedEmptyMessage         RejectionKind = "emptyMessage"

	RejectedQueueFull   RejectionKind = "queueFull"
	RejectedWriteFailed RejectionKind = "writeFailed"
	RejectedHostFault   RejectionKind = "hostFault"
)

// MarshalJSON writes no kind as null.
func (k RejectionKind) MarshalJSON() ([]byte, error) { return nullIfEmpty(k) }
