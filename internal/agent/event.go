package agent

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// An Event is something that an agent did. Each one shows that it is alive.
type Event interface{ event() }

// Receipt proves that the agent has the prompt in flight. It comes at most
// once a turn, before the turn's output.
type Receipt struct{}

// Undelivered ends a turn whose prompt provably never reached the model.
type Undelivered struct {
	Kind   drover.RejectionKind
	Detail string
}

// Thinking is model output that is not shown: reasoning, a tool's arguments as
// they stream, a subagent's text.
type Thinking struct {
	// Plan is set if the output is a plan that came by no tool.
	Plan string
}

// Text is the next piece of what the agent says to the person.
type Text struct{ Text string }

// ToolStarted comes once for each tool call, whether or not the agent asks.
type ToolStarted struct{ Call drover.ToolCall }

// ToolAsks holds a started call at drover's gate. Answer does not block, and
// is called at most once.
type ToolAsks struct {
	Call drover.ToolCall
	// Full is what would run if the call were allowed.
	Full tool.Call
	// Question is set, in plain text with its choices, when the call asks the
	// person something.
	Question string
	Answer   func(Decision)
}

// A Decision is the gate's answer. The agent is told the Reason of a denial.
type Decision struct {
	Allow  bool
	Reason string
	// Reply is the person's answer to a question that is allowed.
	Reply string
}

// ToolEnded has the result of a started call.
type ToolEnded struct {
	Call drover.ToolCall
	// Full is as much as is known of the call, whether or not the agent asked.
	Full   tool.Call
	Output string
	// Diff is the [Patch] of each file that the call changed, where the agent tells.
	Diff string
}

// Spent is what the agent used since its last Spent.
type Spent struct {
	Tokens int64
	// Cached and Output are parts of Tokens, where [Traits.SplitsTokens] is set.
	Cached, Output int64
	CostMicroUSD   int64
}

// PlanUsage is how much of a subscription is used, as of a call that succeeded.
type PlanUsage struct {
	Windows []recovery.Window
	// Overage is set while calls are paid for on top of the plan.
	Overage bool
}

// Notice is the agent's own word on its progress, such as that it is retrying.
// It is not model output, and it does not end the turn.
type Notice struct {
	Text string
	// Quiet is how long the agent now expects to say nothing.
	Quiet time.Duration
}

// Moved means that the conversation now goes by another id.
type Moved struct{ Conversation string }

// TurnEnded comes when the work is over, background work included.
type TurnEnded struct {
	Kind recovery.EndKind
	// Answer is the agent's last block of text, never an error's.
	Answer string
	// Report is set when Kind is Errored. For Refused, its Text may say why.
	Report recovery.Report
	// ErasedPrompt is set when the agent is known to have dropped the prompt
	// from its context.
	ErasedPrompt bool
	// Unfit is set when the process must not take another turn, as when it
	// still has background commands that would wake it.
	Unfit bool
	// Abandoned names the background work that had not finished when the wait for it
	// ended. The agent answered without its result, and it ends with the process.
	Abandoned []string
}

// Exited comes when the agent and all its descendants are gone.
type Exited struct {
	// Detail is a short clause: the exit status and the end of stderr.
	Detail string
}

func (Receipt) event()     {}
func (Undelivered) event() {}
func (Thinking) event()    {}
func (Text) event()        {}
func (ToolStarted) event() {}
func (ToolAsks) event()    {}
func (ToolEnded) event()   {}
func (Spent) event()       {}
func (PlanUsage) event()   {}
func (Notice) event()      {}
func (Moved) event()       {}
func (TurnEnded) event()   {}
func (Exited) event()      {}

// Succeeded reports whether the agent came to the end of its work.
func (e TurnEnded) Succeeded() bool { return e.Kind == recovery.Answered || e.Kind == recovery.Silent }
