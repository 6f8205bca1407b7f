package drover

import "time"

// Action is what drover decides about a tool call that waits at the gate, which is the check before a call
// runs.
type Action string

const (
	// ActionAllow lets the call run.
	ActionAllow Action = "allow"
	// ActionDeny tells the agent why not, and the turn goes on.
	ActionDeny Action = "deny"
	// ActionAsk holds the call for an [Approval].
	ActionAsk Action = "ask"
	// ActionHalt ends the turn, and keeps the session until a person resumes it.
	ActionHalt Action = "halt"
)

// A Denial is a tool call that the gate kept from running.
type Denial struct {
	Tool ToolCall `json:"tool"`
	// Rule names the rule that denied the call, and Reason is what the agent was told.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// ApprovalID names an [Approval].
type ApprovalID string

// An Approval is a tool call or a question that waits for a person. It outlives
// the daemon, and takes one answer.
type Approval struct {
	ID      ApprovalID `json:"id"`
	Session string     `json:"session"`
	Message MessageID  `json:"message"`
	Tool    ToolCall   `json:"tool"`
	// Detail is the whole command, all the call's arguments, or the question with its choices. Each
	// line that an edit adds or removes begins with + or -. It is untrusted.
	Detail string `json:"detail"`
	// Question is set when the agent wants a written answer, and not a yes or a no.
	Question bool `json:"question"`
	// ReasonUnheard is set if the agent has no way to learn why a call was denied.
	ReasonUnheard bool `json:"reasonUnheard,omitempty"`
	// Rule names the rule that asks.
	Rule string `json:"rule"`

	State   ApprovalState `json:"state"`
	AskedAt time.Time     `json:"askedAt"`
	// Deadline is when the approval expires without an answer, which denies the call.
	Deadline time.Time `json:"deadline"`
	// Note is what the person wrote for the agent.
	Note    OptionalText `json:"note" nullable:"true"`
	By      Actor        `json:"by" nullable:"true"`
	EndedAt *time.Time   `json:"endedAt"`
}

// ApprovalState is where an [Approval] stands. All but the first are final.
type ApprovalState string

const (
	// ApprovalPending waits for an answer.
	ApprovalPending ApprovalState = "pending"
	// ApprovalApproved lets the call run once.
	ApprovalApproved ApprovalState = "approved"
	// ApprovalDenied was refused by a person.
	ApprovalDenied ApprovalState = "denied"
	// ApprovalExpired had no answer by its deadline, which denies the call.
	ApprovalExpired ApprovalState = "expired"
	// ApprovalWithdrawn is no longer needed, since its message ended or the agent went on without the
	// call.
	ApprovalWithdrawn ApprovalState = "withdrawn"
)
