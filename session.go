package drover

import "time"

// A Session is a named conversation with one agent in one directory. It runs
// one turn at a time.
type Session struct {
	Name    string       `json:"name"`
	Agent   string       `json:"agent"`
	Account string       `json:"account"`
	Dir     string       `json:"dir"`
	Model   OptionalText `json:"model" nullable:"true"`
	// Host is set in a fleet, once one has taken the session.
	Host string `json:"host,omitempty"`
	// Conversation is the agent's own id for it.
	Conversation OptionalText `json:"conversation" nullable:"true"`
	// Worktree is set if the session has its own worktree. Dir is then inside it.
	Worktree *Worktree `json:"worktree,omitempty"`
	// Task is given only when one session is asked for, and that is a task.
	Task *Task `json:"task,omitempty"`
	// Payer names the login or key that pays, where the agent says.
	Payer OptionalText `json:"payer" nullable:"true"`

	State SessionState `json:"state"`
	Wait  *Wait        `json:"wait"`
	// Current is the open message that is first in line. In a session that is
	// paused or has none, it is the last that ran. Its Text is left out.
	Current *Message `json:"current"`
	// Queued counts the open messages behind Current.
	Queued int `json:"queued"`
	// Continues counts the automatic continues of the latest stretch of failures.
	Continues int `json:"continues"`
	// LastTurn says in a few words how the last turn ended.
	LastTurn OptionalText `json:"lastTurn" nullable:"true"`
	Usage    Usage        `json:"usage"`
	WorkMs   int64        `json:"workMs,omitempty"`
	Budget   Budget       `json:"budget,omitzero"`
	// Policy is what its next message gets, unless that names another.
	Policy string `json:"policy,omitempty"`
	// Review is the one that it works for, if any.
	Review ReviewID `json:"review,omitempty"`
	// Approvals are those that are pending.
	Approvals []Approval `json:"approvals,omitempty"`

	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`

	// Messages are the latest, oldest first and without their Text. They are
	// given only when one session is asked for.
	Messages []Message `json:"messages,omitempty"`
}

// SessionState is a session at a glance.
type SessionState string

const (
	// SessionIdle has no open message.
	SessionIdle SessionState = "idle"
	// SessionRunning has a live turn.
	SessionRunning SessionState = "running"
	// SessionWaiting has work that goes on when its [Wait] is over.
	SessionWaiting SessionState = "waiting"
	// SessionPaused needs a person before its queue moves.
	SessionPaused SessionState = "paused"
	// SessionHalted was stopped by a guard. It takes no messages, and keeps its
	// queue, until it is resumed.
	SessionHalted SessionState = "halted"
	// SessionClosed takes no more messages.
	SessionClosed SessionState = "closed"
)

// Status is everything that a daemon is doing.
type Status struct {
	// Sessions has those with open work or a pause, and the latest of the rest.
	Sessions []Session `json:"sessions"`
	// Omitted counts the sessions that are not listed.
	Omitted int `json:"omitted"`
	// Tasks has those of the listed sessions that are tasks.
	Tasks []Task `json:"tasks,omitempty"`
	// Reviews has the open ones and the latest of the rest, without their Log.
	Reviews  []Review         `json:"reviews,omitempty"`
	Holds    []Hold           `json:"holds"`
	Continue ContinueSettings `json:"continue"`
	// ConfigError is set while config.toml is refused.
	ConfigError OptionalText `json:"configError" nullable:"true"`
	// Warnings say what the daemon should be doing and cannot, a sentence each.
	Warnings []string `json:"warnings,omitempty"`
}

// A Hold keeps the sessions of an account from starting a turn.
type Hold struct {
	Account string       `json:"account"`
	Class   FailureClass `json:"class"`
	Label   string       `json:"label"`
	// Model is set if only work on that model is held. An agent's own choice is "AGENT/default".
	Model string `json:"model,omitempty"`
	// Until is null if the hold waits for a person.
	Until *time.Time `json:"until"`
}

// Daemon describes the process that owns a store.
type Daemon struct {
	Running bool   `json:"running"`
	PID     int    `json:"pid"`
	Socket  string `json:"socket"`
	Version string `json:"version,omitempty"`
	// Host is its name in a fleet.
	Host string `json:"host,omitempty"`
	// URL is set while the API is also served on TCP. ListenError is set while the configured address
	// cannot be served.
	URL         string `json:"url,omitempty"`
	ListenError string `json:"listenError,omitempty"`
}
