// Package session is the state machine of one conversation with one agent.
//
// [Step] takes a state, an [Input] and the [World], and returns the next state with the [Duties] that the
// engine must carry out. It does no I/O and never changes its arguments, so if a commit fails, the engine
// just drops the result. Start reading at step.go, input.go and duties.go.
//
// A session runs one message at a time, as its [Work]. A handover is the write of a prompt to the agent,
// and a receipt is the agent's proof that it arrived. The gate is where a tool call waits for drover's
// decision. A slot is one of the max_parallel turns that may run at once.
//
// The JSON form of [State] and [Message] is what the store keeps. Fields may be
// added, but not renamed or given another meaning.
package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/placement"
)

// State is everything that the rules know of a session. Copies of a State share its slices and pointers,
// so a step replaces those and never writes through them.
type State struct {
	Name  string `json:"name"`
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
	// Model is the last model that a message asked for and that then answered.
	Model string `json:"model,omitempty"`
	// Policy and Budget are what messages have set for the session. They override the config.
	Policy    string        `json:"policy,omitempty"`
	Budget    drover.Budget `json:"budget,omitzero"`
	CreatedAt time.Time     `json:"createdAt"`

	// Host owns the session in a fleet. It is stored outside the JSON record.
	Host string `json:"-"`
	// Need says what a host must have to take the session. It is set while the session may still move.
	Need *placement.Need `json:"need,omitempty"`
	// Orphan is set from the retirement of its host until another takes it, which needs no open work.
	Orphan bool `json:"orphan,omitempty"`

	Role Role `json:"role,omitzero"`
	// Worktree is set if the session has its own worktree. Dir is then inside it.
	Worktree *drover.Worktree `json:"worktree,omitempty"`
	// Bases are the commits to merge into the base of a worktree that has none yet.
	Bases []string `json:"bases,omitempty"`
	// Parent is set for a subtask, and Delegation for a task whose agent may start some.
	Parent     string     `json:"parent,omitempty"`
	Delegation Delegation `json:"delegation,omitzero"`
	// Sandbox is the mechanism that the latest message to begin asked for. If it is "", the config
	// decides.
	Sandbox drover.Sandbox `json:"sandbox,omitempty"`
	// Branch is the git branch that waiting work expects to find in Dir, if that is known.
	Branch string `json:"branch,omitempty"`
	// Reach names what drover's own work waits for outside this machine, such as "pushing to origin".
	Reach string `json:"reach,omitempty"`

	Conversation string `json:"conversation,omitempty"`
	// Established is set once the conversation holds an accepted message.
	Established bool   `json:"established,omitempty"`
	Payer       string `json:"payer,omitempty"`
	// LoginDir is the folder in which the agent keeps the conversation, if that
	// is not its default one.
	LoginDir string `json:"loginDir,omitempty"`

	// Doubt is the last message that was handed over, if nobody knows whether it arrived. The next process
	// to start is asked to look for it in the history.
	Doubt drover.MessageID `json:"doubt,omitempty"`

	// Attached is set while a person has the conversation open in the agent's own interface, or is waiting
	// for a live turn to end so that they can open it.
	Attached bool `json:"attached,omitempty"`
	// Visit identifies the current attachment, so that the end of an earlier one cannot detach it.
	Visit string `json:"visit,omitempty"`

	Closed bool  `json:"closed,omitempty"`
	Pause  Pause `json:"pause,omitzero"`
	// LeftOff is the last halt that was lifted. Until other work begins, a raised budget can still carry
	// its work on.
	LeftOff Pause `json:"leftOff,omitzero"`

	// Continues counts the automatic continues of the latest stretch of failures.
	Continues   int              `json:"continues,omitempty"`
	LastTurn    string           `json:"lastTurn,omitempty"`
	LastMessage drover.MessageID `json:"lastMessage,omitempty"`
	Spent       budget.Spend     `json:"usage"`
	// Shares name the budgets of its task and its batch, if those have one.
	Shares budget.Shares `json:"shares,omitzero"`
	// CostBefore is the part of the session's cost that was spent before it moved to its present agent.
	CostBefore int64 `json:"costBefore,omitempty"`

	// Plan is the end of what the agent has written with its planning tools for the latest work.
	Plan string `json:"plan,omitempty"`
	// Handoff tells the agent what the one before it did. It goes with each prompt until the agent has answered.
	Handoff string `json:"handoff,omitempty"`

	Work Work `json:"task,omitzero"`
	// Queue is stored as message rows. [Restore] puts it back.
	Queue []*Message `json:"-"`
	// Process, FolderOp and Sight are not stored, since none outlives the daemon.
	Process  Process       `json:"-"`
	FolderOp FolderOpState `json:"-"`
	Sight    Sight         `json:"-"`
	// LastTotals are those of the latest step, for [State.Overdue] while the store cannot be read.
	LastTotals budget.Totals `json:"-"`
}

// A Role is a session's part in a review. The zero value is none.
type Role struct {
	Review drover.ReviewID `json:"review"`
	Role   drover.Role     `json:"role"`
	Angle  string          `json:"angle,omitempty"`
	// Repo is the work tree under review, whose objects the session's checkout borrows.
	Repo string `json:"repo,omitempty"`
}

// A Message is the public record of a message, with the extra fields that only the rules need.
type Message struct {
	drover.Message
	// Root is the message whose content and journal this one shares. It is the
	// message itself, unless that is an automatic continue or retry.
	Root drover.MessageID `json:"root"`
	// Position orders the open messages of a session.
	Position int64 `json:"position"`
	// Token is the token that the sender used, if any.
	Token Token `json:"token,omitzero"`
	// Terms are the options that the message was sent with. They never change. Read them with
	// [Message.SentWith].
	Terms *drover.Request `json:"terms,omitempty"`
	// Raised holds the higher limits that a resume gave the message while it was open.
	Raised drover.Budget `json:"raised,omitzero"`
	// Bound is set if its budget may not raise its task's.
	Bound bool `json:"bound,omitempty"`
	// Unapplied is set if the message was turned away, so that its session-wide terms never took effect.
	Unapplied bool `json:"unapplied,omitempty"`
	// Room is what the message left of its budgets, for its review to spend. It is set with the outcome.
	Room drover.Budget `json:"room,omitzero"`
	// BeganAt is the commit that a worktree's branch was at when the message began.
	BeganAt string `json:"beganAt,omitempty"`
	// Gist is the start of the prompt without the secrets that its sender had, for the commit that lands a task.
	Gist string `json:"gist,omitempty"`
	// Merge is begun in the worktree before the message is handed over.
	Merge *Merge `json:"merge,omitempty"`
	// TakesUp is set on a message that carries halted work on.
	TakesUp *Progress `json:"takesUp,omitempty"`
	// Awaits is set until the message that it comes after has completed.
	Awaits bool `json:"awaits,omitempty"`
	// Inherits is set on a retry of work that another agent began.
	Inherits bool `json:"inherits,omitempty"`
	// WantsWorktree and Wants are set only in old records, which have no Terms.
	WantsWorktree bool  `json:"wantsWorktree,omitempty"`
	Wants         Wants `json:"wants,omitzero"`
}

// A Merge brings a commit into a worktree's branch, whose own work is what it has since Base.
type Merge struct {
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// Own is set if Commit is more of the branch's own work, such as what a colleague pushed to it.
	Own bool `json:"own,omitempty"`
}

// Wants are the fields of a [drover.Request] that say where a session is to be.
type Wants struct {
	Repo   string        `json:"repo,omitempty"`
	Ref    string        `json:"ref,omitempty"`
	Push   bool          `json:"push,omitempty"`
	Labels drover.Labels `json:"labels,omitempty"`
}

// Automatic reports whether the message is an automatic continue or retry of another.
func (m Message) Automatic() bool { return m.ID != m.Root }

// WakesWaiters reports whether callers that wait for the message must be woken, because it has ended or
// was retried.
func (m Message) WakesWaiters() bool { return !m.Open() || m.RetriedAs != "" }

// A Token is what admission needs to know of a credential.
type Token struct {
	ID        drover.TokenID `json:"id"`
	ExpiresAt time.Time      `json:"expiresAt"`
}

// A Pause keeps the queue from moving until a person has seen what went wrong.
type Pause struct {
	By      drover.MessageID `json:"by"`
	Outcome drover.Outcome   `json:"outcome"`
	// SwitchedTo is set instead of Outcome if the message By found its folder on another branch, and names
	// that branch.
	SwitchedTo string `json:"switchedTo,omitempty"`
	// Halt and Progress are set if the outcome is halted.
	Halt     Halt     `json:"halt,omitzero"`
	Progress Progress `json:"progress,omitzero"`
}

// A Process is what the rules know of the session's agent. There is at most
// one, and the next starts only after it is reported gone.
type Process struct {
	State ProcessState
	// Model, Setup and Env are what it was started with.
	Model   string
	Setup   string
	Env     string
	Resumes bool
	// WantsSandbox is the mechanism that was asked for, and Sandbox is the one that confines the process.
	WantsSandbox, Sandbox drover.Sandbox
}

// ProcessState is the stage that a [Process] has reached.
type ProcessState int

// The states of a process, in order.
const (
	Absent ProcessState = iota
	Launching
	Ready
	Ending
)

// Restore joins a stored state with its open messages, which must be sorted by Position.
func Restore(s State, open []*Message) State {
	for _, message := range open {
		switch {
		case message.Root != s.Work.Root:
			s.Queue = append(s.Queue, message)
		case message.Automatic() && message.Origin != drover.OriginRetry:
			s.Work.Continue = message
		default:
			s.Work.Lineage = append(s.Work.Lineage, message)
		}
	}
	return s
}

// Busy reports whether the session has any open message.
func (s State) Busy() bool { return s.Work.Phase != "" || len(s.Queue) > 0 }

// Paused reports whether the queue waits for a person.
func (s State) Paused() bool { return s.Pause.By != "" }

// Halted reports whether the pause is a guard's, which only a resume lifts.
func (s State) Halted() bool { return s.Pause.Outcome == drover.OutcomeHalted }

// HoldsSlot reports whether the session counts towards max_parallel.
func (s State) HoldsSlot() bool {
	if s.Sight.Awaited {
		return s.Reach == ""
	}
	return (s.Work.Phase == Starting || s.Work.Phase == Running || s.Work.Phase == Checking) && !s.AtGate() && !s.Work.Yielded
}

// Stopping reports whether the session's process is on its way out.
func (s State) Stopping() bool {
	return s.Process.State == Ending || s.Work.Cut.Kind.endsProcess() && !s.Work.Cut.Yields
}

// Ending reports whether the work's outcome is already decided, and returns its root message. The outcome
// is written as soon as the processes are gone and the changes are committed.
func (s State) Ending() (id drover.MessageID, ending bool) {
	return s.Work.Root, s.Work.Phase == Committing && !s.Work.Interim || s.Work.Cut.Kind.endsProcess() && !s.Work.Cut.Yields
}

// IsAt reports whether dir is where the session works, or where its worktree came from.
func (s State) IsAt(dir string) bool {
	return dir == s.Dir || s.Worktree != nil && dir == s.Worktree.From
}

// A Claim is a session's wish to begin a turn.
type Claim struct {
	// Due is when an [Offer] can first be taken up. It is zero for at once.
	Due time.Time
	// Since orders claims: the oldest work goes first.
	Since time.Time
}

// Claim returns the session's wish to begin a turn, if it has one.
func (s State) Claim() (Claim, bool) {
	claim, wanted := s.wish()
	return claim, wanted && !s.Sight.Awaited
}

func (s State) wish() (Claim, bool) {
	switch {
	case s.Work.Yielded:
		return Claim{Since: s.Work.Lineage[0].CreatedAt}, s.Reach == ""
	case s.Attached, s.Paused(), s.AwaitsSubtasks():
	case s.Work.Phase == Waiting && s.Work.firstPending() == nil:
		return Claim{Due: s.Work.Wait.Until, Since: s.Work.Lineage[0].CreatedAt}, true
	case s.Work.Phase == "" && len(s.Queue) > 0 && !s.Queue[0].Awaits:
		return Claim{Since: s.Queue[0].CreatedAt}, true
	}
	return Claim{}, false
}
