package claude

import (
	"cmp"
	"slices"

	"github.com/drover-sh/drover/internal/agent"
)

// What the model is told when drover itself denies a call.
const (
	deniedOutsideTurn = "No turn is in progress, so no tool may run."
	deniedNobodyThere = "Nobody is there to answer. Decide for yourself, state your assumption and carry on."
	deniedPlainly     = "drover denied this call."
)

// An ask is a request about a call that awaits its verdict. The CLI asks first
// through the hook, and then for permission unless its own rules decide.
type ask struct {
	use
	requestID string
	hook      bool
	// needsPerson is a call whose permission request is really a question.
	needsPerson bool
	call        *call
}

func (t *translator) readRequest(f *frame) {
	r := f.Request
	id := cmp.Or(r.ToolUseID, f.RequestID)
	switch {
	case r.Subtype == "hook_callback" && r.Callback == checkpointHook:
		t.betweenCalls(f.RequestID)
	case r.Subtype == "hook_callback":
		var in hookInput
		_ = decodeLoosely(r.Input, &in) // The gate then sees a partial call.
		u := use{id: id, name: in.ToolName, input: in.ToolInput, thread: in.AgentID, dir: in.Cwd}
		t.gate(&ask{use: u, requestID: f.RequestID, hook: true})
	case r.Subtype == "can_use_tool":
		u := use{id: id, name: r.ToolName, input: r.Input, thread: r.AgentID}
		// A model that may not leave plan mode could never do the work.
		needsPerson := r.ToolName == questionTool || r.NeedsPerson && r.ToolName != "ExitPlanMode"
		t.gate(&ask{use: u, requestID: f.RequestID, needsPerson: needsPerson})
	case r.Subtype == "elicitation":
		t.Send(answer(f.RequestID, verdict{Action: "decline"}))
	default:
		t.Send(unsupported(f.RequestID))
	}
}

func (t *translator) gate(a *ask) {
	if t.accept() == nil {
		t.Send(answer(a.requestID, a.verdict(agent.Decision{Reason: deniedOutsideTurn})))
		return
	}
	a.call = t.call(a.use)
	a.call.update(a.use, t.home)
	if a.call.decision.Allow && !a.hook {
		t.Send(answer(a.requestID, a.verdict(a.call.decision)))
		return
	}
	t.start(a.call)
	t.withdrawAsks(func(older *ask) bool { return older.call == a.call })
	a.call.decision = agent.Decision{}
	t.asks = append(t.asks, a)

	until := streamEnded
	if a.thread != "" {
		until = totalsRead // No frame shows the end of its response.
	}
	t.hold(held{requestID: a.requestID, until: until, resume: func() {
		t.checkpoint.unreported = false
		t.Emit(agent.ToolAsks{
			Call: a.call.ToolCall, Full: a.call.full, Question: a.question(),
			Answer: func(d agent.Decision) { t.decide(a, d) },
		})
	}})
}

// decide ignores an answer that comes after a withdrawal or an interrupt. A
// denial would then only set off another model call.
func (t *translator) decide(a *ask, decision agent.Decision) {
	if !slices.Contains(t.asks, a) || t.turn.interrupted {
		return
	}
	t.withdraw(a.requestID)
	a.call.decision = decision
	t.Send(answer(a.requestID, a.verdict(decision)))
	t.settle()
}

// withdraw forgets a request that needs no answer any more.
func (t *translator) withdraw(requestID string) {
	t.asks = slices.DeleteFunc(t.asks, func(a *ask) bool { return a.requestID == requestID })
	t.checkpoint.held = slices.DeleteFunc(t.checkpoint.held, func(h held) bool { return h.requestID == requestID })
}

func (t *translator) withdrawAsks(moot func(*ask) bool) {
	for _, a := range slices.Clone(t.asks) {
		if moot(a) {
			t.withdraw(a.requestID)
		}
	}
}

func (a *ask) verdict(d agent.Decision) verdict {
	reason := cmp.Or(d.Reason, deniedPlainly)
	switch {
	case !d.Allow && a.hook:
		return verdict{Hook: hookVerdict{Event: "PreToolUse", Decision: "deny", Reason: reason}}
	case !d.Allow:
		return verdict{Behavior: "deny", Message: reason}
	case a.hook:
		// An outright allow would skip the user's own permission rules, and an
		// ask can undo what a hook of theirs rewrote.
		return verdict{}
	case a.name == questionTool && d.Reply != "":
		return verdict{Behavior: "allow", Input: a.answeredWith(d.Reply)}
	case a.needsPerson:
		return verdict{Behavior: "deny", Message: deniedNobodyThere}
	default:
		return verdict{Behavior: "allow"}
	}
}
