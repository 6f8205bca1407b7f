package drover

import "time"

// A Cursor is an opaque position in the event journal, in commit order.
type Cursor string

// An EventQuery picks events. Its zero value picks all that are on record.
type EventQuery struct {
	Session string
	// Message picks the events of one message's work, and outranks Session.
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
	Usage           *Usage          `json:"usage,omitempty"`
	Failure         *Failure        `json:"failure,omitempty"`
	Wait            *Wait           `json:"wait,omitempty"`
	Outcome         Outcome         `json:"outcome,omitempty"`
	StopReasonID    *StopReason     `json:"stopReasonId,omitempty"`
	StopReason      string          `json:"stopReason,omitempty"`
}

// EventType is the kind of an [Event].
type EventType string

const (
	// EventAdmission has the Origin, the Disposition with its reason, and the
	// start of the prompt as Text.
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
	// EventToolResult has the Tool and the start of its output.
	EventToolResult EventType = "tool_result"
	// EventUsage has the message's Usage so far.
	EventUsage EventType = "usage"
	// EventWaiting has the Failure that cut a turn off and the Wait that follows.
	EventWaiting EventType = "waiting"
	// EventNotice has a sentence for the person.
	EventNotice EventType = "notice"
	// EventOutcome has the Outcome, its stop reason, and a sentence unless the
	// message completed.
	EventOutcome EventType = "outcome"
	// EventPaused means that the session's queue waits for a person.
	EventPaused EventType = "paused"
	// EventResumed means that the pause was lifted.
	EventResumed EventType = "resumed"
	// EventClosed means that the session takes no more messages.
	EventClosed EventType = "closed"
)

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
