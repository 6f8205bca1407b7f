package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Work is the one message that the session is working on, together with all its automatic continues and
// retries. The zero value means that there is none.
type Work struct {
	Phase Phase            `json:"phase"`
	Root  drover.MessageID `json:"root"`
	// Lineage holds the root message and its automatic retries, which all share one outcome. The last is
	// called the head, and it gathers the usage and the text.
	Lineage []*Message `json:"-"`
	// Continue is the automatic continue in flight, if any, or the failed check
	// that goes back to the agent.
	Continue *Message `json:"-"`

	// Cut is why drover is ending the turn, or why it ended without a receipt.
	Cut Cut `json:"cut,omitzero"`
	// Wait describes the coming continue. It is set from the failure until that continue's handover.
	Wait Wait `json:"wait,omitzero"`
	// Account pays for the live turn, even if the config changes meanwhile.
	Account string `json:"account,omitempty"`
	// Probe is set while this turn tests whether a held account works again, on behalf of all its
	// sessions.
	Probe bool `json:"probe,omitempty"`
	// Yielded is set while a turn that is yet to begin has given up its slot.
	Yielded bool `json:"yielded,omitempty"`

	// Prepared is set once the folder is ready, and has its checkpoint if it gets one.
	Prepared bool `json:"prepared,omitempty"`
	// Checked is the content that passed the check, as in [Checked].
	Checked string `json:"checked,omitempty"`
	// Result is the outcome to come, while Committing.
	Result Result `json:"result,omitzero"`
	// Interim is set if the commit is for the subtasks to land on, and the work goes on after it.
	Interim bool `json:"interim,omitempty"`

	Stuck   Stuck        `json:"stuck,omitzero"`
	Unknown Unknown      `json:"unknown,omitzero"`
	Spent   budget.Spend `json:"spent,omitzero"`
	Loops   Loops        `json:"loops,omitzero"`
	// Asks are the approvals that are pending, or that the agent has yet to use.
	Asks []Ask `json:"asks,omitempty"`

	// PromptKnown is set while the agent's context holds the root's prompt.
	PromptKnown bool `json:"promptKnown,omitempty"`
	// Erased is set when the agent reported that it dropped the prompt from its history with this turn.
	Erased bool `json:"erased,omitempty"`
	// Lost is set when the agent has forgotten work that it may have half done.
	Lost bool `json:"lost,omitempty"`
	// Kept is the length of the head's text when the token limit cut it. The continue's answer is appended
	// there.
	Kept           int  `json:"kept,omitempty"`
	Compacted      bool `json:"compacted,omitempty"`
	ToldUnreadable bool `json:"toldUnreadable,omitempty"`
	// Abandoned is the background work that was ended after the agent's last answer.
	Abandoned []string `json:"abandoned,omitempty"`
	// Printed is how many bytes of the agent's text and notices the journal has.
	Printed int64 `json:"printed,omitempty"`
	// Misfires counts the handovers and the resumes that the agent failed.
	Misfires int `json:"misfires,omitempty"`
	// FailedChecks counts the starts that failed while Checking this attempt.
	FailedChecks int `json:"failedChecks,omitempty"`
}

// Phase is how far the work's current attempt has come.
type Phase string

const (
	// Starting waits for the agent and the folder to be ready. Nothing is handed
	// over, so the attempt can still be rejected.
	Starting Phase = "starting"
	// Running means that the attempt was handed over. It is never written to an agent again.
	Running Phase = "running"
	// Checking means that the turn ended without a receipt. Once the old process is dead, a new one is
	// asked whether its history holds the prompt.
	Checking Phase = "checking"
	// Waiting means that a continue comes next. The work has no attempt, and holds no slot.
	Waiting Phase = "waiting"
	// Verifying means that the agent has answered, and the message's verify command runs.
	Verifying Phase = "verifying"
	// Committing means that the result is decided. drover commits the worktree, or takes the checkpoint
	// that follows the message, before it writes the outcome.
	Committing Phase = "committing"
)

// A Cut is an end of a turn that the agent did not choose.
type Cut struct {
	Kind   CutKind `json:"kind"`
	Detail string  `json:"detail,omitempty"`
	Halt   Halt    `json:"halt,omitzero"`
	// Yields lets an answer that was already on its way complete the message.
	Yields bool `json:"yields,omitempty"`
}

// CutKind says who or what cut a turn off.
type CutKind string

// The kinds of cut. A person asks for the first three. Those and a halt are never continued.
const (
	CutStopped     CutKind = "stopped"
	CutClosed      CutKind = "closed"
	CutInterrupted CutKind = "interrupted"
	CutHalted      CutKind = "halted"
	CutOverage     CutKind = "overage"
	CutParked      CutKind = "parked"
	CutStalled     CutKind = "stalled"
	CutAgentExited CutKind = "agent_exited"
	CutDaemonDied  CutKind = "daemon_died"
	CutSuspended   CutKind = "suspended"
)

func (k CutKind) final() bool { return k == CutInterrupted || k.endsProcess() }

func (k CutKind) endsProcess() bool { return k == CutStopped || k == CutClosed || k == CutHalted }

// A Wait is a continue that has been decided on.
type Wait struct {
	Label string `json:"label"`
	// Until is the end of the backoff. A usage limit leaves the waiting to the
	// account's hold.
	Until   time.Time `json:"until"`
	Compact bool      `json:"compact,omitempty"`
	// Free is set when nothing failed, so that no continue is spent.
	Free bool `json:"free,omitempty"`
	// Subtasks is set if the continue brings only the report on those.
	Subtasks bool `json:"subtasks,omitempty"`
	// Origin is the origin of the coming message, if that is not a plain continue.
	Origin drover.Origin `json:"origin,omitempty"`
	// StopReason is what the message ends with if the continue is never made.
	StopReason drover.StopReason `json:"stopReason"`
}

func (t Work) head() *Message { return t.Lineage[len(t.Lineage)-1] }

// scheduled reports whether the work is a run of a schedule, which counts its own failures.
func (t Work) scheduled() bool {
	return t.Lineage[0].Origin == drover.OriginSchedule || t.Lineage[0].Schedule != ""
}

// attempt is the message that the current turn delivers.
func (t Work) attempt() *Message {
	if t.Continue != nil {
		return t.Continue
	}
	return t.head()
}
