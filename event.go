package drover

import "time"

// A Cursor is an opaque position in the event journal, in commit order.
type Cursor string

// An EventQuery picks events. Its zero value picks all that are on record.
type EventQuery struct {
	Session string
	// Message picks the events of one message's work. If it is set, Session is ignored.
	Message MessageID
	After   Cursor
	// Follow waits for further events.
	Follow bool
}

// An Event is one entry in the journal. Its Type says which fields are set.
type Event struct {
	Cursor  Cursor    `json:"cursor,omitempty"`
	Time    time.Time `json:"time"`
	Type    EventType `json:"type"`
	Session string    `json:"session"`
	// Message is the message whose work this is. The events of its automatic
	// continues and retries carry its id too.
	Message MessageID `json:"message,omitempty"`
	// Attempt is that continue or retry, where the event is about one.
	Attempt MessageID `json:"attempt,omitempty"`

	// Text may come from an agent or a person, and is untrusted.
	Text            string          `json:"text,omitempty"`
	Origin          Origin          `json:"origin,omitempty"`
	Disposition     Disposition     `json:"disposition,omitempty"`
	AdmissionReason AdmissionReason `json:"admissionReason,omitempty"`
	DispatchState   DispatchState   `json:"dispatchState,omitempty"`
	Rejection       *Rejection      `json:"rejection,omitempty"`
	Tool            *ToolCall       `json:"tool,omitempty"`
	// Diff is the start of the patch of an edit that ran. It is untrusted.
	Diff         string      `json:"diff,omitempty"`
	Usage        *Usage      `json:"usage,omitempty"`
	Failure      *Failure    `json:"failure,omitempty"`
	Wait         *Wait       `json:"wait,omitempty"`
	Outcome      Outcome     `json:"outcome,omitempty"`
	StopReasonID *StopReason `json:"stopReasonId,omitempty"`
	StopReason   string      `json:"stopReason,omitempty"`
	// Actor is set where a request caused the event.
	Actor  Actor  `json:"actor,omitempty"`
	Action Action `json:"action,omitempty"`
	// Rule names the rule, budget or check that decided. It holds no text of an
	// agent's or a sender's.
	Rule string `json:"rule,omitempty"`
	// Digest is the SHA-256, in hex, of a message's content or of a whole call.
	Digest   string    `json:"digest,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Refusal  *Refusal  `json:"refusal,omitempty"`
	Review   ReviewID  `json:"review,omitempty"`
	Verdict  Verdict   `json:"verdict,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Task     *Task     `json:"task,omitempty"`
	Check    *Check    `json:"check,omitempty"`
	Branch   *Branch   `json:"branch,omitempty"`
	Changes  *Changes  `json:"changes,omitempty"`
	Pruned   *Pruned   `json:"pruned,omitempty"`
}

// EventType is the kind of an [Event].
type EventType string

const (
	// EventAdmission has the Origin, the Actor, the Disposition with its reason,
	// the content's Digest, and the start of the prompt as Text.
	EventAdmission EventType = "admission"
	// EventHandover is committed before the write to the agent. Its Text names
	// the login or key that pays, where the agent says.
	EventHandover EventType = "handover"
	// EventDispatch has a new DispatchState, and for a Rejection its sentence.
	EventDispatch EventType = "dispatch"
	// EventText has the next piece of what the agent says.
	EventText EventType = "text"
	// EventToolCall has the Tool that the agent wants to run.
	EventToolCall EventType = "tool_call"
	// EventDecision has the gate's Action on a Tool, with the Rule and the call's
	// Digest. Its Text is what the agent is told.
	EventDecision EventType = "tool_decision"
	// EventApproval has an Approval that was just asked for, or has just ended.
	EventApproval EventType = "approval"
	// EventToolResult has the Tool, the start of its output and any Diff, and the
	// Action deny if the gate kept it from running.
	EventToolResult EventType = "tool_result"
	// EventUsage has the message's Usage so far.
	EventUsage EventType = "usage"
	// EventWaiting has the Wait that follows a turn, and the Failure that cut that off, if one did.
	EventWaiting EventType = "waiting"
	// EventCheck has the verify command as Text when that starts, and then the Check.
	EventCheck EventType = "check"
	// EventHeld means that the session's account waits for a person, as Text says.
	EventHeld EventType = "account_held"
	// EventNotice has a sentence for the person.
	EventNotice EventType = "notice"
	// EventOutcome has the Outcome, its stop reason, its Usage, and a sentence
	// unless the message completed. For a halt it has the Rule, in a worktree the Branch,
	// and in any other folder the Changes.
	EventOutcome EventType = "outcome"
	// EventPaused means that the session's queue waits for a person.
	EventPaused EventType = "paused"
	// EventResumed means that the pause or the halt was lifted.
	EventResumed EventType = "resumed"
	// EventClosed means that the session takes no more messages.
	EventClosed EventType = "closed"
	// EventRefused has the Refusal of an Actor, the check as Rule, and stop reason
	// 94. Its Session is the agent's own, or one that the request named, or empty.
	EventRefused EventType = "refused"
	// EventToken says in Rule that a token was "created" or "revoked". Its Text is
	// the token's id and holder, and its Session is empty.
	EventToken EventType = "token"
	// EventHost says in Rule that the host in Text is "away", "draining", "resumed" or
	// "retired". Its Session is empty.
	EventHost EventType = "host"
	// EventReview means that a Review was started or resumed, or, with a Verdict and
	// its sentence, that it ended. Its Session is empty.
	EventReview EventType = "review"
	// EventTask means that a Task has entered a new state, has come to rest after another message, or that its
	// landing has become blocked. Its Rule is "landed", "merged" (by hand) or "undone" if that has just happened.
	// Its Actor asked for the landing or the revert, and its Origin is person if the task was at rest by then.
	EventTask EventType = "task"
	// EventSchedule means that a Schedule needs a person, for the reason that Rule
	// names and Text explains. Its Session is empty.
	EventSchedule EventType = "schedule"
	// EventPruned says in Rule that a Review, or the session in Pruned, was "removed".
	// For a long session one with "begun" comes first. Its Session is empty.
	EventPruned EventType = "pruned"
)

// A Refusal is a request that was answered 401 or 403.
type Refusal struct {
	Status int `json:"status"`
	// Operation is the route's id in the OpenAPI description.
	Operation string `json:"operation,omitempty"`
	// Peer is the caller's IP address, if it came over TCP.
	Peer string `json:"peer,omitempty"`
	// Skipped counts the refusals before this one that the rate limit left out.
	Skipped int `json:"skipped,omitempty"`
}

// A ToolCall is one use of a tool by an agent or one of its subagents.
type ToolCall struct {
	ID   string   `json:"id"`
	Name string   `json:"name,omitempty"`
	Kind ToolKind `json:"kind,omitempty"`
	// Summary is the command, path or query, on one line.
	Summary  string `json:"summary,omitempty"`
	Subagent bool   `json:"subagent,omitempty"`
	// Failed is set on a result.
	Failed bool `json:"failed,omitempty"`
}

// ToolKind is what a tool does, in the same words for every agent.
type ToolKind string

// The kinds of tool.
const (
	ToolRead    ToolKind = "read"
	ToolEdit    ToolKind = "edit"
	ToolDelete  ToolKind = "delete"
	ToolMove    ToolKind = "move"
	ToolSearch  ToolKind = "search"
	ToolExecute ToolKind = "execute"
	ToolFetch   ToolKind = "fetch"
	ToolOther   ToolKind = "other"
)
