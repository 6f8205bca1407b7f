package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// World is everything outside the session that a step may depend on.
type World struct {
	Now    time.Time
	Policy recovery.Policy

	// Setup changes whenever the agent's configuration does.
	Setup string
	// Env does so with the person's environment, and is empty without one.
	Env     string
	Account string
	Hold    account.Hold
	// Probing is set while a turn is already trying the held account.
	Probing  bool
	SlotFree bool
	// ShuttingDown keeps processes from starting and prompts from being sent.
	ShuttingDown bool

	// Chance is uniform in [0, 1).
	Chance float64
	NewID  func() drover.MessageID
}

// An Input is something that happened to a session. Any input is legal in any
// state, so that late news needs no special care from the caller.
type Input interface{ apply(s *step) }

// What people and the daemon do.
type (
	// Submit asks admission about a new message.
	Submit struct {
		// Message has its identity, origin and title filled in.
		Message drover.Message
		// Excerpt is the start of the prompt, for the journal.
		Excerpt string
		IfBusy  drover.IfBusy
		Fault   rejection.Cause
	}
	// Offer lets the session begin the turn that it claims, if admission agrees.
	Offer struct{}
	// Stop withdraws the queue and ends the task and the process.
	Stop struct{}
	// Cancel does for one message what Stop does for all.
	Cancel struct{ ID drover.MessageID }
	// Resume lifts a pause and cuts every wait short.
	Resume struct{}
	// Close is a Stop after which nothing is admitted.
	Close struct{}
	// ContinuesOff follows `drover continue off`.
	ContinuesOff struct{}
	// Suspend ends the process for a shutdown, and leaves the work open.
	Suspend struct{}
	// ClockSetBack keeps a backoff from growing by as much.
	ClockSetBack struct{ By time.Duration }
	// Restarted comes first after the daemon starts, when no old agent is alive.
	Restarted struct{}
)

// What becomes of the agent's process. StartFailed or Exited is its last input.
type (
	// Started means that the agent is ready for a prompt.
	Started struct {
		Conversation string
		Payer        string
		LoginDir     string
		Resumes      bool
		Forgot       bool
		Evidence     recovery.Evidence
	}
	// StartFailed means that the agent never became ready, and is gone.
	StartFailed struct{ Cause rejection.Cause }
	// Moved gives the conversation's new id.
	Moved struct{ Conversation string }
	// Idle means that the process has gone unused for long enough to end it.
	Idle struct{}
	// Exited means that the agent and all its descendants are gone.
	Exited struct {
		Detail string
		// Given is the last message that drover tried to write to this process.
		Given drover.MessageID
	}
)

// What happens during a turn.
type (
	// Receipt is the agent's proof that it has the attempt.
	Receipt struct{}
	// Undelivered ends a turn whose prompt provably never arrived.
	Undelivered struct{ Cause rejection.Cause }
	// Answering is the first output of the model in a turn.
	Answering struct{}
	// Observed is text, a tool call, its result or a notice, for the journal.
	Observed struct{ Event drover.Event }
	// ToolAsks is a call that waits at the gate for an [AnswerTool].
	ToolAsks struct {
		Ticket int
		Call   drover.ToolCall
	}
	// Spent is new usage.
	Spent struct{ Usage drover.Usage }
	// Stalled means that the agent has been silent for too long.
	Stalled struct{ Detail string }
	// TurnEnded is the agent's final frame.
	TurnEnded struct {
		Kind   recovery.EndKind
		Answer string
		// Failure is the reading of an error, or the detail of a refusal.
		Failure      recovery.Reading
		ErasedPrompt bool
		Unfit        bool
	}
)
