package session

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// Duties are what a step asks of the engine. The engine must commit the new state together with Messages,
// Holds, Spent, Totals and Events, and only then perform the Effects.
type Duties struct {
	// Messages are those that the step made or changed. Each is listed once, in the order first touched.
	Messages []*Message
	// Holds are all the holds of the session's account, whether or not the step changed them.
	Holds account.Holds
	// Totals are those of the session's task and batch, whether or not the step changed them.
	Totals budget.Totals
	// Spent must be added to what the account has spent today.
	Spent   budget.Spend
	Events  []drover.Event
	Effects []Effect
	// LateEvidence, if set, is committed with the rest.
	LateEvidence LateEvidence
	// Windows are the account's usage limits, if the agent has just reported them.
	Windows []recovery.Window
}

// An Effect is something that the engine must do to the session's agent or in its folder.
type Effect interface{ effect() }

// StartAgent launches the process. [Started] or [StartFailed] answers it.
type StartAgent struct {
	Model        string
	Conversation string
	Established  bool
	// Find names a message to look for in the agent's history. The result is [Started]'s Evidence.
	Find drover.MessageID
}

// Deliver writes a message to the agent. It is never repeated for an ID.
type Deliver struct {
	ID drover.MessageID
	// Content names the message whose prompt and attachments to send. A continue
	// has none, unless the agent has lost them.
	Content drover.MessageID
	// Words are drover's own text, such as the continue prompt. They go before the content.
	Words        string
	CompactFirst bool
	// Afterword follows the words and the content.
	Afterword string
	// Policy names the tool policy for the turn's calls.
	Policy string
	// Timed is set if working time is limited, and so must be reported often.
	Timed bool
}

// AnswerTool lets a call through the gate, or tells the agent why not.
type AnswerTool struct {
	Ticket int
	Allow  bool
	Reason string
	// Reply is the person's answer to a question.
	Reply string
	// Looping is set if the loop breaker refused the call.
	Looping bool
}

// Interrupt asks the agent to end its turn, and ends the agent if it does not.
type Interrupt struct{}

// EndAgent ends the process with all its descendants.
type EndAgent struct{}

// RunCheck runs a verify command in the session's folder.
type RunCheck struct{ Command string }

// EndFolderOp ends a running check or [Prepare], with all its child processes. For a [CommitWork] it ends
// only the part that needs a git remote.
type EndFolderOp struct{}

// Prepare readies the folder for a message: it brings a worktree up to date, and
// takes a checkpoint of any other. [Prepared] answers it.
type Prepare struct{ Message drover.MessageID }

// Look reads the state of the folder before a turn that has waited begins. [Looked] answers it.
type Look struct{}

// SaveWork takes the checkpoint that follows a message. [Saved] answers it.
type SaveWork struct{ Message drover.MessageID }

// CommitWork commits what a message left in the worktree.
type CommitWork struct {
	Message drover.MessageID
	Outcome drover.Outcome
	// Offline is set once the work has been cut, and must wait for no remote.
	Offline bool
	// Checked is the content that passed the message's check, as in [Checked].
	Checked string
	// Interim keeps the branch from being pushed, since no check has seen it.
	Interim bool
}

func (RunCheck) effect()    {}
func (EndFolderOp) effect() {}
func (Look) effect()        {}
func (Prepare) effect()     {}
func (SaveWork) effect()    {}
func (CommitWork) effect()  {}
func (StartAgent) effect()  {}
func (Deliver) effect()     {}
func (AnswerTool) effect()  {}
func (Interrupt) effect()   {}
func (EndAgent) effect()    {}
