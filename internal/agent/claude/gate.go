package claude

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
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
	started, allowed bool
}

// An ask is a request about a call that awaits its verdict. The CLI asks first
// through the hook, and then for permission unless its own rules decide.
type ask struct {
	requestID string
	hook      bool
	// needsPerson is a call whose permission request is really a question.
	needsPerson bool
	call        *call
}

func (t *translator) readRequest(f *frame) {
	r := f.Request
	id := cmp.Or(r.ToolUseID, f.RequestID)
	switch r.Subtype {
	case "hook_callback":
		t.gate(ask{requestID: f.RequestID, hook: true}, describe(id, r.Input.ToolName, r.Input.ToolInput, r.Input.AgentID != ""))
	case "can_use_tool":
		// A model that may not leave plan mode could never do the work.
		needsPerson := r.ToolName == "AskUserQuestion" || r.NeedsPerson && r.ToolName != "ExitPlanMode"
		t.gate(ask{requestID: f.RequestID, needsPerson: needsPerson}, describe(id, r.ToolName, r.Input.toolInput, r.AgentID != ""))
	case "elicitation":
		t.Send(answer(f.RequestID, verdict{Action: "decline"}))
	default:
		t.Send(unsupported(f.RequestID))
	}
}

func (t *translator) gate(a ask, described drover.ToolCall) {
	turn := t.accept()
	if turn == nil {
		t.Send(a.verdict(agent.Decision{Reason: deniedOutsideTurn}))
		return
	}
	a.call = turn.note(described)
	if a.call.allowed && !a.hook {
		t.decide(a, agent.Decision{Allow: true})
		return
	}
	t.start(a.call)
	t.Emit(agent.ToolAsks{Call: a.call.ToolCall, Answer: func(d agent.Decision) { t.decide(a, d) }})
}

func (t *translator) decide(a ask, decision agent.Decision) {
	a.call.allowed = decision.Allow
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
func (t *turn) note(described drover.ToolCall) *call {
	c := t.calls[described.ID]
	if c == nil {
		c = new(call)
		t.calls[described.ID] = c
	}
	if !c.started {
		c.ToolCall = described
	}
	return c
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
	t.Emit(agent.ToolEnded{Call: ended, Output: output})
}

// abandonCalls fails the started calls that the turn ends without a result for.
func (t *translator) abandonCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.turn.calls)) {
		if c := t.turn.calls[id]; c.started {
			t.finishCall(c, "", true)
		}
	}
}
