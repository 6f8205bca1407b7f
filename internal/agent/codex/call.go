package codex

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// A call is a use of a tool that has no result yet.
type call struct {
	description
	thread string
	// item is the call as its item has it. It is nil until that starts, which
	// for some calls is never.
	item *description
	// result is what a hook heard after the call.
	result *string
	// running is set for a command that the gate does not hold.
	running bool
	// reply is set while the call is at the gate.
	reply   func(agent.Decision)
	allowed bool
	// elicited is set once Codex has asked about an MCP call.
	elicited bool
}

func (c *call) isCommand() bool { return c.item != nil && c.item.Kind == drover.ToolExecute }

// guarded is the call as the guards see it.
func (c *call) guarded() tool.Call {
	full := c.full
	if c.Subagent {
		full.Thread = c.thread
	}
	return full
}

// callsOf returns the open calls that match, in a fixed order.
func (t *turn) callsOf(match func(*call) bool) (calls []*call) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		if match(t.calls[id]) {
			calls = append(calls, t.calls[id])
		}
	}
	return calls
}

func (t *translator) startCall(p *params) {
	described, ok := describe(p.Item, p.ThreadID != t.thread)
	if !ok || t.accept(p) == nil {
		return
	}
	t.recovered(p)
	if c := t.open(p.ThreadID, described); c.item == nil {
		c.item = &described
		c.running = c.isCommand() && c.reply == nil
	}
}

func (t *translator) open(thread string, described description) *call {
	turn := t.turn
	c := turn.calls[described.ID]
	if c == nil {
		c = &call{description: described, thread: thread}
		turn.calls[c.ID], turn.usedTool = c, true
		turn.speech.afterText = turn.speech.afterText && c.Subagent
		t.Emit(agent.ToolStarted{Call: described.ToolCall})
	}
	return c
}

func (t *translator) endCall(p *params) {
	described, ok := describe(p.Item, p.ThreadID != t.thread)
	if !ok || t.accept(p) == nil {
		return
	}
	c := t.open(p.ThreadID, described)
	if p.Item.Type == itemWebSearch && !c.allowed {
		c.description = described // It learns its query as it goes.
	}
	t.finishCall(c, p.Item.output(), p.Item.failed())
}

func (t *translator) finishCall(c *call, output string, failed bool) {
	if t.turn == nil || t.turn.calls[c.ID] != c {
		return
	}
	delete(t.turn.calls, c.ID)
	ended := c.ToolCall
	ended.Failed = failed
	t.Emit(agent.ToolEnded{Call: ended, Full: c.guarded(), Output: output, Diff: patchOf(cmp.Or(c.item, &c.description).full)})
	// After an interrupt, a refusal would only make a subagent go on.
	if !t.turn.interrupted {
		c.answer(agent.Decision{})
	}
}

// finishItemless ends the allowed calls of a thread that got no item, once its
// step is over. A command has none if the sandbox blocked it.
func (t *translator) finishItemless(thread string) {
	if t.turn == nil {
		return
	}
	for _, c := range t.turn.callsOf(func(c *call) bool { return c.thread == thread && c.allowed && c.item == nil }) {
		if c.result == nil {
			t.finishCall(c, "", true)
		} else {
			t.finishCall(c, *c.result, c.Kind == drover.ToolExecute)
		}
	}
}

// abandonCalls fails the calls that match, which will get no result.
func (t *translator) abandonCalls(match func(*call) bool) {
	for _, c := range t.turn.callsOf(match) {
		t.finishCall(c, "", true)
	}
}
