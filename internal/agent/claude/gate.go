package claude

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/tool"
)

// What the model is told when drover itself denies a call.
const (
	deniedOutsideTurn = "No turn is in progress, so no tool may run."
	deniedNobodyThere = "Nobody is there to answer. Decide for yourself, state your assumption and carry on."
	deniedPlainly     = "drover denied this call."
)

// A call is a use of a tool that has no result yet.
type call struct {
	drover.ToolCall
	full    tool.Call
	started bool
	// allowed is the digest of what the gate let through, if anything.
	allowed string
}

// An ask is a request about a call that awaits its verdict. The CLI asks first
// through the hook, and then for permission unless its own rules decide.
type ask struct {
	requestID string
	hook      bool
	// needsPerson is a call whose permission request is really a question.
	needsPerson bool
	call        *call
	digest      string
}

func (t *translator) readRequest(f *frame) {
	r := f.Request
	id := cmp.Or(r.ToolUseID, f.RequestID)
	switch r.Subtype {
	case "hook_callback":
		var in hookInput
		_ = decodeLoosely(r.Input, &in) // The gate then sees a partial call.
		t.gate(ask{requestID: f.RequestID, hook: true}, use{id, in.ToolName, in.ToolInput, in.AgentID != "", in.Cwd})
	case "can_use_tool":
		// A model that may not leave plan mode could never do the work.
		needsPerson := r.ToolName == "AskUserQuestion" || r.NeedsPerson && r.ToolName != "ExitPlanMode"
		t.gate(ask{requestID: f.RequestID, needsPerson: needsPerson}, use{id: id, name: r.ToolName, input: r.Input, subagent: r.AgentID != ""})
	case "elicitation":
		t.Send(answer(f.RequestID, verdict{Action: "decline"}))
	default:
		t.Send(unsupported(f.RequestID))
	}
}

func (t *translator) gate(a ask, u use) {
	if t.accept() == nil {
		t.Send(a.verdict(agent.Decision{Reason: deniedOutsideTurn}))
		return
	}
	a.call = t.note(u)
	// A hook of the user's may have rewritten what the gate allowed.
	a.call.ToolCall, a.call.full = t.describe(u, a.call)
	a.digest = a.call.full.Digest()
	if a.call.allowed == a.digest && !a.hook {
		t.decide(a, agent.Decision{Allow: true})
		return
	}
	t.start(a.call)
	t.Emit(agent.ToolAsks{Call: a.call.ToolCall, Full: a.call.full, Answer: func(d agent.Decision) { t.decide(a, d) }})
}

func (t *translator) decide(a ask, decision agent.Decision) {
	a.call.allowed = ""
	if decision.Allow {
		a.call.allowed = a.digest
	}
	if decision.Allow && a.needsPerson {
		decision = agent.Decision{Reason: deniedNobodyThere}
	}
	t.Send(a.verdict(decision))
}

func (a ask) verdict(d agent.Decision) response {
	reason := cmp.Or(d.Reason, deniedPlainly)
	switch {
	case a.hook && d.Allow:
		// An outright allow would skip the user's own permission rules.
		return answer(a.requestID, verdict{})
	case a.hook:
		return answer(a.requestID, verdict{Hook: hookVerdict{Event: "PreToolUse", Decision: "deny", Reason: reason}})
	case d.Allow:
		return answer(a.requestID, verdict{Behavior: "allow"})
	default:
		return answer(a.requestID, verdict{Behavior: "deny", Message: reason})
	}
}

// note records a call. Until it starts, the latest description stands, since
// the hook's is what would run.
func (t *translator) note(u use) *call {
	c := t.turn.calls[u.id]
	if c == nil {
		c = new(call)
		t.turn.calls[u.id] = c
	}
	if !c.started {
		c.ToolCall, c.full = t.describe(u, c)
	}
	return c
}

// describe keeps the folder that is known of a call, since only the hook names one.
func (t *translator) describe(u use, c *call) (drover.ToolCall, tool.Call) {
	u.dir = cmp.Or(u.dir, c.full.Dir)
	return u.describe(t.home)
}

func (t *translator) start(c *call) {
	if c.started {
		return
	}
	c.started, t.turn.usedTool = true, true
	if !c.Subagent {
		t.turn.speech.afterText = false
	}
	t.Emit(agent.ToolStarted{Call: c.ToolCall})
}

func (t *translator) readToolResult(b block) {
	if t.turn == nil || t.turn.calls[b.ToolUseID] == nil {
		return
	}
	c := t.turn.calls[b.ToolUseID]
	t.start(c) // A call that the CLI found invalid never came to the gate.
	t.finishCall(c, string(b.Content), b.IsError)
}

func (t *translator) finishCall(c *call, output string, failed bool) {
	delete(t.turn.calls, c.ID)
	ended := c.ToolCall
	ended.Failed = failed
	t.Emit(agent.ToolEnded{Call: ended, Full: c.full, Output: output})
}

// abandonCalls fails the started calls that the turn ends without a result for.
func (t *translator) abandonCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.turn.calls)) {
		if c := t.turn.calls[id]; c.started {
			t.finishCall(c, "", true)
		}
	}
}
