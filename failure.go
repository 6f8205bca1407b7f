package drover

import "time"

// A Failure is an error that cut a turn off.
type Failure struct {
	Class FailureClass `json:"class"`
	// Detail is the agent's own error text. It is untrusted.
	Detail string `json:"detail"`
	// ResetsAt is when a usage limit lifts, if the agent said.
	ResetsAt *time.Time `json:"resetsAt"`
}

// FailureClass decides what drover does about a [Failure].
type FailureClass string

const (
	// FailureTransient is continued after a backoff.
	FailureTransient FailureClass = "transient"
	// FailureUsageLimit holds the account and is continued after the reset.
	FailureUsageLimit FailureClass = "usage_limit"
	// FailureContext is compacted and continued once.
	FailureContext FailureClass = "context"
	// FailureAuth fails at once and holds the account.
	FailureAuth FailureClass = "auth"
	// FailureBilling fails at once and holds the account.
	FailureBilling FailureClass = "billing"
	// FailureInvalid fails at once.
	FailureInvalid FailureClass = "invalid"
	// FailureOther is not recognised, and is treated as transient.
	FailureOther FailureClass = "other"
)
