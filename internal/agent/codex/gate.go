package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sh/drover/internal/agent"
)

// A call is a use of a tool that has no result yet.
type call struct {
	description
	// command is set for a call whose item will complete when its process ends.
	command bool
	// running is set for a command that the gate does not hold.
	running bool
}

// An ask is a request for approval that awaits its verdict.
type ask struct {
	requestID json.RawMessage
	thread    string
	call      *call
}

// A verdict answers an approval with a Decision, or an elicitation with an Action.
type verdict struct {
	Decision string `json:"decision,omitempty"`
	Action   string `json:"action,omitempty"`
}

func (t *translator) readRequest(f *frame) {
	switch f.Method {
	case "item/commandExecution/requestApproval":
		t.gate(f, itemCommand)
	case "item/fileChange/requestApproval":
		t.gate(f, itemFileChange)
	case "mcpServer/elicitation/request":
		t.Send(response{ID: f.ID, Result: verdict{Action: "decline"}})
	default:
		t.Send(response{ID: f.ID, Error: &rpcError{Code: methodNotFound, Message: "drover does not support this request"}})
	}
}

func (t *translator) gate(f *frame, kind itemType) {
	p := &f.Params
	turn := t.accept(p)
	if turn == nil {
		t.Send(response{ID: f.ID, Result: verdict{Decision: "decline"}})
		return
	}
	// Only the item that came before knows the paths of a patch.
	asked, _ := describe(item{ID: p.ItemID, Type: kind, Command: p.Command, Cwd: p.Cwd}, p.ThreadID != t.thread)
	a := ask{requestID: f.ID, thread: p.ThreadID, call: t.open(asked)}
	a.call.running = false
	if p.Command != "" {
		a.call.description = asked
	}
	t.Emit(agent.ToolAsks{Call: a.call.ToolCall, Full: a.call.full, Answer: func(d agent.Decision) { t.decide(a, d) }})
}

func (t *translator) decide(a ask, decision agent.Decision) {
	decline := func(*rpcError) { t.Send(response{ID: a.requestID, Result: verdict{Decision: "decline"}}) }
	switch {
	case t.turn == nil || t.turn.calls[a.call.ID] != a.call:
		decline(nil)
	case decision.Allow:
		a.call.running = a.call.command
		t.Send(response{ID: a.requestID, Result: verdict{Decision: "accept"}})
	case decision.Reason == "":
		decline(nil)
	default:
		// A verdict has no room for a reason, so that goes into the thread first.
		note := fmt.Sprintf("drover denied your %s call. %s", a.call.Name, decision.Reason)
		t.request("thread/inject_items", newInjection(a.thread, note), decline)
	}
}

func (t *translator) startCall(p *params) {
	described, ok := describe(p.Item, p.ThreadID != t.thread)
	if !ok || t.accept(p) == nil {
		return
	}
	t.recovered(p)
	c := t.open(described)
	if p.Item.Type == itemCommand && !c.command {
		c.command, c.running = true, true
	}
}

func (t *translator) open(described description) *call {
	turn := t.turn
	c := turn.calls[described.ID]
	if c == nil {
		c = &call{description: described}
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
	c := t.open(described)
	if p.Item.Type == itemWebSearch {
		c.description = described // It learns its query as it goes.
	}
	t.finishCall(c, p.Item.output(), p.Item.failed())
}

func (t *translator) finishCall(c *call, output string, failed bool) {
	delete(t.turn.calls, c.ID)
	ended := c.ToolCall
	ended.Failed = failed
	t.Emit(agent.ToolEnded{Call: ended, Full: c.full, Output: output})
}

// abandonCalls fails the calls that the turn ends without a result for.
func (t *translator) abandonCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.turn.calls)) {
		t.finishCall(t.turn.calls[id], "", true)
	}
}
