package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// World is everything outside the session that a step may depend on.
type World struct {
	Now    time.Time
	Policy recovery.Policy
	Guards Guards
	// Today is what the account has spent today. ReviewSpent is what the session's review has spent.
	Today, ReviewSpent budget.Spend
	// Totals are the budgets that the session's Shares name.
	Totals budget.Totals
	// Actor is the caller whose request caused the input, if a request did.
	Actor drover.Actor

	// Setup changes whenever the agent's configuration does.
	Setup string
	// KeyFile is set if Setup depends on a key file. Setup is then only as fresh as the last [Look].
	KeyFile bool
	// Env changes whenever the person's environment does. It is empty if they sent none.
	Env     string
	Account string
	Holds   account.Holds
	// Fallbacks are the agents that may take the work over, and whose accounts are not held.
	Fallbacks     []string
	FallbackAfter time.Duration
	// Probing is set while a turn is already trying the held account.
	Probing  bool
	SlotFree bool
	// ShuttingDown keeps processes from starting and prompts from being sent.
	ShuttingDown bool
	// Away is set if the session's folder is on a host that is away.
	Away bool
	// Checkpoints is set if the person's folders are saved around each message.
	Checkpoints bool
	// HostWait is the wait to show for a session that no host runs at present. Only views use it.
	HostWait *drover.Wait

	// Chance is a random number, uniform in [0, 1), for the jitter of a backoff.
	Chance float64
	NewID  func() drover.MessageID
}

// Guards are the settings of the guards, for one session's account.
type Guards struct {
	DefaultPolicy   string
	LoopBreaker     bool
	ApprovalTimeout time.Duration
	MessageBudget   drover.Budget
	SessionBudget   drover.Budget
	ReviewBudget    drover.Budget
	DayBudget       drover.Budget
	Terms           account.Terms
}

// An Input is something that happened to a session. Any input is legal in any state, so the caller need
// not check whether one arrives too late.
type Input interface{ apply(s *step) }

// These inputs come from people and from the daemon.
type (
	// Submit asks admission about a new message.
	Submit struct {
		// Message has its identity, origin and title filled in.
		Message drover.Message
		// Excerpt is the start of the prompt, for the journal.
		Excerpt       string
		Digest        string
		IfBusy        drover.IfBusy
		Fault         rejection.Cause
		SessionBudget drover.Budget
		Token         Token
		// Opens is set if the message is the session's first. A task's budget then starts from TaskBudget.
		Opens      bool
		TaskBudget drover.Budget
		// Bound keeps the message's own budget from raising its task's.
		Bound bool
		// Batch is the budget that the session shares from now on, if that is another.
		Batch budget.Total
		// Terms come from [TermsOf].
		Terms *drover.Request
		Merge *Merge
		// Gist is for [Message.Gist].
		Gist string
		// SetsPolicy makes the message's policy the session's from now on.
		SetsPolicy bool
		// After has the messages that this one comes after.
		After Predecessors
		// Branch is the git branch that the session's folder is on now.
		Branch string
		// Inherits and TakesUp are as in [Message].
		Inherits bool
		TakesUp  *Progress
		// Push has the worktree's branch pushed from now on.
		Push bool
		// Revoked and RateLimited are about the Token.
		Revoked, RateLimited bool
	}
	// Preceded gives the current state of the messages that queued messages come after.
	Preceded struct{ Latest Predecessors }
	// Move gives the session to another agent, for a retry of a message that
	// [State.CheckMove] allows.
	Move struct {
		Agent    string
		From, To drover.MessageID
		Handoff  string
	}
	// Offer lets the session begin the turn that it claims, if admission agrees.
	Offer struct{}
	// Stop withdraws the queue and ends the work and the process.
	// Detail says why, unless it was a person.
	Stop struct{ Detail string }
	// Cancel does for one message what Stop does for all.
	Cancel struct{ ID drover.MessageID }
	// Resume lifts a pause or a halt and cuts every wait short. [State.PlanResume]
	// makes one that raises a budget.
	Resume struct {
		// Budget is merged into the message's, SessionBudget into the session's, and BatchBudget into the batch's.
		Budget, SessionBudget, BatchBudget drover.Budget
		// TakeUp carries the halted work on, ahead of the queue, on that work's terms.
		TakeUp *Submit
	}
	// Answer is a person's decision on an approval. Only the first answer counts.
	Answer struct {
		ID      drover.ApprovalID
		Approve bool
		Note    string
	}
	// Alarm is sent when [State.Deadline] has come, and when a shutdown is called off.
	Alarm struct{}
	// TokenRevoked ends the work that a token sent.
	TokenRevoked struct{ ID drover.TokenID }
	// Close is a Stop after which nothing is admitted.
	Close struct{}
	// ContinuesOff follows `drover continue off`.
	ContinuesOff struct{}
	// Suspend ends the process for a shutdown, and leaves the work open.
	Suspend struct{}
	// ClockSetBack means that the wall clock was set back. A waiting continue moves with it, so that its
	// backoff does not grow.
	ClockSetBack struct{ By time.Duration }
	// Restarted is the first input after the daemon starts, once no agent of the old daemon is alive.
	Restarted struct{}
)

// These inputs report on the agent's process. StartFailed or Exited is the last input about a process.
type (
	// Started means that the agent is ready for a prompt.
	Started struct {
		Conversation string
		Payer        string
		LoginDir     string
		Sandbox      drover.Sandbox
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

// These inputs report what happens in the session's folder.
type (
	// OnBranch names the git branch on which a turn left the folder.
	OnBranch struct{ Name string }
	// Looked answers [Look]. An [Offer] must follow at once.
	Looked struct{ Folder Folder }
	// Based gives the base commit and the branch name of a worktree that is about to be made.
	Based struct{ Commit, Branch string }
	// Noted is a sentence for the journal, whatever the session is doing.
	Noted struct{ Text string }
	// SettingUp means that the worktree's set-up command starts.
	SettingUp struct{ Command string }
	// Reaching says what a folder operation or an agent's start is waiting for, such as a git remote. An
	// empty Doing ends that wait.
	Reaching struct{ Doing string }
	// Prepared answers [Prepare]. With a Cause, the message must not run.
	Prepared struct {
		Cause rejection.Cause
		// Head is the commit of a worktree's branch, if that is known.
		Head string
		// Gone is set if the worktree no longer exists. Nothing was prepared then.
		Gone bool
	}
	// Saved answers [SaveWork]. Changes is nil if there is nothing to tell.
	Saved struct{ Changes *drover.Changes }
	// Checked answers [RunCheck], once the command and its descendants are gone. Aborted is set if drover
	// ended the command, and its result then proves nothing.
	Checked struct {
		Check   drover.Check
		Aborted bool
		// Content is the git tree that a worktree's check passed on, if it had nothing else that a commit would lack.
		Content string
	}
	// Committed answers [CommitWork]. Trouble says why some work is not on the Branch.
	Committed struct {
		Branch  *drover.Branch
		Trouble string
		// Apart is set if the session's own branch could not take the commits, and says why. Branch is
		// then another one.
		Apart string
		// Notes are sentences for the outcome, on how the commits got there.
		Notes []string
		// Unpushed says why the branch was not pushed, though it was to be.
		Unpushed string
		LeftOut  []drover.LeftOut
		// AsChecked is set if the head of Branch has the content that [CommitWork] named.
		AsChecked bool
	}
	// Tidied reports on the worktree of a closed session. Kept says why the worktree was not removed. If
	// it was removed, Files is the folder to which its uncommitted files were saved, if it had any.
	Tidied struct{ Kept, Files string }
)

// These inputs report what happens during a turn.
type (
	// Receipt is the agent's proof that it has the attempt.
	Receipt struct{}
	// Undelivered ends a turn whose prompt provably never arrived.
	Undelivered struct{ Cause rejection.Cause }
	// Answering is the first output of the model in a turn.
	Answering struct{}
	// Observed is text or a notice, for the journal.
	Observed struct{ Event drover.Event }
	// Printed is the size of what was Observed since the last count.
	Printed struct{ Bytes int64 }
	// Said is a block of the agent's text, for the loop breaker. Verdict is set if the block is a loop by
	// itself.
	Said struct {
		Step    loop.Step
		Verdict loop.Verdict
	}
	// Planned is what the agent wrote with a planning tool.
	Planned struct{ Text string }
	// ToolStarted comes once for each call, and before its ToolAsks.
	ToolStarted struct{ Call drover.ToolCall }
	// ToolAsks is a call that waits at the gate for an [AnswerTool].
	ToolAsks struct {
		Ticket int
		Judged
		// Detail is what a person would be shown. It is set if they must be asked.
		Detail                  string
		Question, ReasonUnheard bool
	}
	// ToolEnded is a call's result.
	ToolEnded struct {
		// Judged has a Verdict only if the call never came to the gate.
		Judged
		Output, Diff string
		// Ticket is set if the agent gave the call up while it waited at the gate.
		Ticket int
		// Denied is set if the gate said no, and Looping if that was the loop breaker.
		Denied, Looping bool
	}
	// Spent is new usage or working time.
	Spent struct{ budget.Spend }
	// PlanUsage is how much of the account's subscription is used.
	PlanUsage struct {
		Windows []recovery.Window
		Overage bool
	}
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
		// Abandoned names the background work that is ended unfinished.
		Abandoned []string
	}
)

// Judged is a tool call with the policy's verdict on it. Judging needs the file system and the whole call,
// so the caller does it before the step.
type Judged struct {
	Call    drover.ToolCall
	Digest  string
	Thread  string
	Step    loop.Step
	Verdict policy.Verdict
}
