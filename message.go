package drover

import (
	"crypto/rand"
	"strings"
	"time"
)

// MessageID names a message. Sending an id twice delivers it once.
type MessageID string

// NewMessageID returns a random id of 60 bits.
func NewMessageID() MessageID { return MessageID(strings.ToLower(rand.Text()[:12])) }

// MarshalJSON writes the empty id as null.
func (id MessageID) MarshalJSON() ([]byte, error) { return nullIfEmpty(id) }

// A Message is one prompt and what became of it.
type Message struct {
	ID      MessageID `json:"id"`
	Session string    `json:"session"`
	Origin  Origin    `json:"origin"`
	Agent   string    `json:"agent"`
	Dir     string    `json:"dir"`
	// MovedFrom names the agents that had its work before, in order.
	MovedFrom []string `json:"movedFrom,omitempty"`
	// Host is set in a fleet, once the message is handed to an agent.
	Host string `json:"host,omitempty"`
	// Model is null when the message leaves the choice to its session.
	Model  OptionalText `json:"model" nullable:"true"`
	Policy string       `json:"policy,omitempty"`
	// Sandbox is the mechanism that it ran under. It is set once the message is handed to an agent.
	Sandbox Sandbox `json:"sandbox,omitempty"`
	// Budget spans the message's continues. Its session and account may have their own.
	Budget Budget `json:"budget,omitzero"`
	Sender Actor  `json:"sender,omitempty"`
	// Title is the start of the prompt, on one line.
	Title string `json:"title"`

	Disposition     Disposition     `json:"disposition"`
	AdmissionReason AdmissionReason `json:"admissionReason" nullable:"true"`
	// DiscardReason is set when admission turned the message away.
	DiscardReason DiscardReason `json:"discardReason" nullable:"true"`

	DispatchState DispatchState `json:"dispatchState"`
	// Reason is the Rejection as a sentence that says what to do.
	Reason    OptionalText `json:"reason" nullable:"true"`
	Rejection *Rejection   `json:"rejection"`

	// Outcome is empty while the message is open, and never changes once set.
	Outcome Outcome `json:"outcome" nullable:"true"`
	// StopReasonID and its caption are null unless a turn began and is over, or a
	// budget or a token's end turned the message away.
	StopReasonID *StopReason  `json:"stopReasonId"`
	StopReason   OptionalText `json:"stopReason" nullable:"true"`
	// StopDetail says, in a sentence, why a message did not complete.
	StopDetail OptionalText `json:"stopDetail" nullable:"true"`
	// Remedy is set if a budget ended the message. It is the command that raises that budget and carries
	// the work on.
	Remedy string `json:"remedy,omitempty"`
	// Raise has the limits that Remedy sets.
	Raise *Raise `json:"raise,omitempty"`
	// Failure is the error that the message waits on or ended with.
	Failure *Failure `json:"failure"`

	// Continues counts the automatic continues that were spent on it.
	Continues    int        `json:"continues"`
	WaitingUntil *time.Time `json:"waitingUntil"`
	// Wait says what an open message is stuck behind, if anything.
	Wait *Wait `json:"wait"`

	RetryOf    MessageID `json:"retryOf" nullable:"true"`
	RetriedAs  MessageID `json:"retriedAs" nullable:"true"`
	ContinueOf MessageID `json:"continueOf" nullable:"true"`
	// Supersedes is the message whose waiting continue this one cancelled.
	Supersedes MessageID `json:"supersedes" nullable:"true"`

	// Review is the review that the message works for, or the one that reviews its work.
	Review ReviewID `json:"review,omitempty"`
	// Schedule names the schedule that sent the message, if one did.
	Schedule string `json:"schedule,omitempty"`
	// After is the message that must complete before this one starts. If there are several, it is one that
	// has not completed yet.
	After MessageID `json:"after,omitempty"`
	// Deadline is when the message is halted, if it is still open then.
	Deadline *time.Time `json:"deadline,omitempty"`
	// Verify is the command that must pass, and Check is its latest run.
	Verify string `json:"verify,omitempty"`
	Check  *Check `json:"check,omitempty"`
	// Branch is set if the message works in a worktree. Its head and its size come
	// with the outcome.
	Branch *Branch `json:"branch,omitempty"`
	// LeftOut lists the files in the worktree that were not committed to the branch. It is set with the
	// outcome.
	LeftOut []LeftOut `json:"leftOut,omitempty"`
	// Changes is set with the outcome, if the message changed one of the person's own folders.
	Changes *Changes `json:"changes,omitempty"`
	// Question is set if a task's agent ended its turn by asking something. The message has then completed, or
	// failed if its check fails.
	Question bool `json:"question,omitempty"`
	// Warning is a sentence about something that its sender may not have meant.
	Warning string `json:"warning,omitempty"`

	// Text is the agent's final answer.
	Text  string `json:"text"`
	Usage Usage  `json:"usage"`
	// WorkMs is its working time.
	WorkMs int64 `json:"workMs,omitempty"`
	// Denied counts the calls that a policy or a person denied, and Denials has
	// the first of them.
	Denied  int      `json:"denied,omitempty"`
	Denials []Denial `json:"denials,omitempty"`

	CreatedAt time.Time  `json:"createdAt"`
	EndedAt   *time.Time `json:"endedAt"`
}

// Open reports whether the message has no outcome yet.
func (m Message) Open() bool { return m.Outcome == "" }

// Origin says who or what wrote a message.
type Origin string

// The origins of a message.
const (
	OriginPerson   Origin = "person"
	OriginContinue Origin = "continue"
	OriginRetry    Origin = "retry"
	OriginVerify   Origin = "verify"
	OriginSchedule Origin = "schedule"
	OriginReview   Origin = "review"
	// OriginLanding is a message by which the merge queue sends a task back to its agent.
	OriginLanding Origin = "landing"
	// OriginSubtask is a message by which a task's agent starts a subtask.
	OriginSubtask Origin = "subtask"
)

// DispatchState is what can be proved about a message's way to its agent.
// A timeout proves nothing.
type DispatchState string

const (
	// DispatchPending is on disk, with no receipt yet.
	DispatchPending DispatchState = "pending"
	// DispatchAccepted is in the agent's own receipt or history. It is final.
	DispatchAccepted DispatchState = "accepted"
	// DispatchRejected provably never reached the agent. It is final.
	DispatchRejected DispatchState = "rejected"
	// DispatchUnknown was handed over, and the chance of a receipt is gone.
	// Only evidence from the agent's history changes it.
	DispatchUnknown DispatchState = "unknown"
)

// Outcome is how a message ended, after its automatic continues and retries.
type Outcome string

const (
	// OutcomeCompleted means that the agent finished its turn.
	OutcomeCompleted Outcome = "completed"
	// OutcomeFailed means that the turn ran and could not be finished.
	OutcomeFailed Outcome = "failed"
	// OutcomeNotAdmitted means that admission turned the message away.
	OutcomeNotAdmitted Outcome = "not_admitted"
	// OutcomeRejected means that it provably never reached the agent.
	OutcomeRejected Outcome = "rejected"
	// OutcomeHalted means that a guard ended the turn.
	OutcomeHalted Outcome = "halted"
	// OutcomeUnknown means that nobody can tell whether the agent got it.
	OutcomeUnknown Outcome = "unknown"
	// OutcomeStopped means that a person ended it.
	OutcomeStopped Outcome = "stopped"
	// OutcomeSuperseded means that a person put other work in its place while it waited.
	OutcomeSuperseded Outcome = "superseded"
)

// MarshalJSON writes the outcome of an open message as null.
func (o Outcome) MarshalJSON() ([]byte, error) { return nullIfEmpty(o) }

// Usage is what a message or a session has spent, as its agent reports it.
type Usage struct {
	// Tokens counts input, output and cached tokens together.
	Tokens       int64 `json:"tokens"`
	CostMicroUSD int64 `json:"costMicroUsd"`
	ToolCalls    int64 `json:"toolCalls"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		Tokens:       u.Tokens + more.Tokens,
		CostMicroUSD: u.CostMicroUSD + more.CostMicroUSD,
		ToolCalls:    u.ToolCalls + more.ToolCalls,
	}
}
