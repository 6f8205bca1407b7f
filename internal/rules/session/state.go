// Package session is the state machine of one conversation with one agent.
//
// [Step] takes a state, an input and the world, and returns the next state with
// a batch of [Duties]. It does no I/O and never changes what it was given, so a
// step whose commit fails is undone by forgetting its result.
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

// State is a session. Its slices and pointers are shared between versions, and
// are replaced rather than written to.
type State struct {
	Name  string `json:"name"`
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
	// Model is the last that a message asked for and that then answered.
	Model string `json:"model,omitempty"`
	// Policy and Budget are what messages set for the session, over the config's.
	Policy    string        `json:"policy,omitempty"`
	Budget    drover.Budget `json:"budget,omitzero"`
	CreatedAt time.Time     `json:"createdAt"`

	// Host owns the session in a fleet. It is stored beside the record.
	Host string `json:"-"`
	// Need is set while the session may still go to another host.
	Need *placement.Need `json:"need,omitempty"`

	Role Role `json:"role,omitzero"`
	// Worktree is set if Dir is in the session's own.
	Worktree *drover.Worktree `json:"worktree,omitempty"`
	// Bases are the commits whose merge a worktree that has no base yet starts from.
	Bases []string `json:"bases,omitempty"`
	// Sandbox is what the latest message to begin asked for, or "" for the config's.
	Sandbox drover.Sandbox `json:"sandbox,omitempty"`
	// Branch is the one that waiting work expects to find in Dir, if that is known.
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

	// Doubt is the last message handed over, if it ended in the dispatch state
	// unknown. The next process to start is asked about it.
	Doubt drover.MessageID `json:"doubt,omitempty"`

	// Attached is set while a person has the conversation in the agent's own
	// interface, or waits for a live turn to end so as to have it.
	Attached bool `json:"attached,omitempty"`
	// Visit tells that person's attachment from any other.
	Visit string `json:"visit,omitempty"`

	Closed bool  `json:"closed,omitempty"`
	Pause  Pause `json:"pause,omitzero"`
	// LeftOff is a lifted halt whose work a raise can take up until other work begins.
	LeftOff Pause `json:"leftOff,omitzero"`

	// Continues counts those of the latest stretch of failures.
	Continues   int              `json:"continues,omitempty"`
	LastTurn    string           `json:"lastTurn,omitempty"`
	LastMessage drover.MessageID `json:"lastMessage,omitempty"`
	Spent       budget.Spend     `json:"usage"`
	// CostBefore is the part of its cost that went to an earlier agent.
	CostBefore int64 `json:"costBefore,omitempty"`

	Work Work `json:"task,omitzero"`
	// Queue is stored as message rows. [Restore] puts it back.
	Queue []*Message `json:"-"`
	// Process, FolderOp and Sight are not stored, since none outlives the daemon.
	Process  Process       `json:"-"`
	FolderOp FolderOpState `json:"-"`
	Sight    Sight         `json:"-"`
}

// A Role is a session's part in a review. The zero value is none.
type Role struct {
	Review drover.ReviewID `json:"review"`
	Role   drover.Role     `json:"role"`
	Angle  string          `json:"angle,omitempty"`
	// Repo is the work tree under review, whose objects the session's checkout borrows.
	Repo string `json:"repo,omitempty"`
}

// A Message is the public record with what only the rules need.
type Message struct {
	drover.Message
	// Root is the message whose content and journal this one shares. It is the
	// message itself, unless that is an automatic continue or retry.
	Root drover.MessageID `json:"root"`
	// Position orders the open messages of a session.
	Position int64 `json:"position"`
	// Token is the sender's, if they brought one.
	Token Token `json:"token,omitzero"`
	// Terms are what it was sent with, and never change. Use [Message.SentWith] to read them.
	Terms *drover.Request `json:"terms,omitempty"`
	// Raised has the totals that a resume gave it while it was open.
	Raised drover.Budget `json:"raised,omitzero"`
	// Unapplied is set if it was turned away before its terms for the session took effect.
	Unapplied bool `json:"unapplied,omitempty"`
	// Room comes with the outcome, and is what it left of its budgets for its review.
	Room drover.Budget `json:"room,omitzero"`
	// BeganAt is the commit that a worktree's branch was at when the message began.
	BeganAt string `json:"beganAt,omitempty"`
	// TakesUp is set on a message that carries halted work on.
	TakesUp *Progress `json:"takesUp,omitempty"`
	// Awaits is set until the message that it comes after has completed.
	Awaits bool `json:"awaits,omitempty"`
	// Inherits is set on a retry of work that another agent began.
	Inherits bool `json:"inherits,omitempty"`
	// WantsWorktree and Wants are in records that have no Terms.
	WantsWorktree bool  `json:"wantsWorktree,omitempty"`
	Wants         Wants `json:"wants,omitzero"`
}

// Wants are the fields of a [drover.Request] that say where a session is to be.
type Wants struct {
	Repo   string        `json:"repo,omitempty"`
	Ref    string        `json:"ref,omitempty"`
	Push   bool          `json:"push,omitempty"`
	Labels drover.Labels `json:"labels,omitempty"`
}

// Automatic reports whether the message is one attempt at another's work.
func (m Message) Automatic() bool { return m.ID != m.Root }

// WakesWaiters reports whether its waiters have something to hear: an outcome, or a retry.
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
	// SwitchedTo is set, and no outcome, if By found its folder on this other branch.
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
	// WantsSandbox is what it was started for, and Sandbox the mechanism that confines it.
	WantsSandbox, Sandbox drover.Sandbox
}

// ProcessState is the life of a [Process].
type ProcessState int

// The states of a process, in order.
const (
	Absent ProcessState = iota
	Launching
	Ready
	Ending
)

// Restore joins a stored state with its open messages, given by Position.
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

// Ending returns the message whose outcome is decided, and is written as soon as
// its processes are gone and its work is committed.
func (s State) Ending() (id drover.MessageID, ending bool) {
	return s.Work.Root, s.Work.Phase == Committing || s.Work.Cut.Kind.endsProcess() && !s.Work.Cut.Yields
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
	case s.Attached, s.Paused():
	case s.Work.Phase == Waiting && s.Work.firstPending() == nil:
		return Claim{Due: s.Work.Wait.Until, Since: s.Work.Lineage[0].CreatedAt}, true
	case s.Work.Phase == "" && len(s.Queue) > 0 && !s.Queue[0].Awaits:
		return Claim{Since: s.Queue[0].CreatedAt}, true
	}
	return Claim{}, false
}
