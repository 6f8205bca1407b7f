package claude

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
	drover.ToolCall
	full tool.Call
	// dir is remembered, since only the hook names it.
	dir     string
	started bool
	// decision is the gate's on the call as full now describes it.
	decision agent.Decision
}

// call returns the record of a use, as the first frame to name it described it.
func (t *translator) call(u use) *call {
	c := t.turn.calls[u.id]
	if c == nil {
		c = new(call)
		c.update(u, t.home)
		t.turn.calls[u.id] = c
	}
	return c
}

// update takes a later description, which is nearer to what would run.
func (c *call) update(u use, home string) {
	before := c.full.Digest()
	c.dir = cmp.Or(u.dir, c.dir)
	u.dir = c.dir
	if c.ToolCall, c.full = u.describe(home); c.full.Digest() != before {
		c.decision = agent.Decision{}
	}
}

func (t *translator) start(c *call) {
	if c.started {
		return
	}
	c.started, t.turn.usedTool = true, true
	if !c.Subagent {
		t.turn.speech.afterText, t.turn.speech.beforeReminder = false, ""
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
	t.withdrawAsks(func(a *ask) bool { return a.call == c })
	ended := c.ToolCall
	ended.Failed = failed
	t.Emit(agent.ToolEnded{Call: ended, Full: c.full, Output: output, Diff: patchOf(c.full)})
}

// abandonCalls fails the started calls that the turn ends without a result for.
func (t *translator) abandonCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.turn.calls)) {
		if c := t.turn.calls[id]; c.started {
			t.finishCall(c, "", true)
		}
	}
}
