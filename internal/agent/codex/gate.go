package codex

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// ask holds a call at the gate. reply gets the decision at most once.
func (t *translator) ask(c *call, question string, reply func(agent.Decision)) {
	if c.reply != nil {
		reply(agent.Decision{}) // One answer must not stand for two requests.
		return
	}
	turn := t.turn
	c.reply, c.allowed, c.running = reply, false, false
	t.Emit(agent.ToolAsks{Call: c.ToolCall, Full: c.guarded(), Question: question, Answer: func(d agent.Decision) {
		if !turn.interrupted {
			c.answer(d)
			t.proceed()
		}
	}})
}

func (c *call) answer(d agent.Decision) {
	if reply := c.reply; reply != nil {
		c.reply, c.allowed, c.running = nil, d.Allow, d.Allow && c.isCommand()
		reply(d)
	}
}

// asking reports whether a call is at the gate, where it may wait for days.
func (t *turn) asking() bool {
	return t.callsOf(func(c *call) bool { return c.reply != nil }) != nil
}

// A verdict answers an approval with a Decision, or an elicitation with an Action.
type verdict struct {
	Decision string `json:"decision,omitempty"`
	Action   string `json:"action,omitempty"`
}

// An approval is a request that takes yes or no.
type approval struct {
	id      json.RawMessage
	yes, no verdict
}

func (t *translator) readRequest(f *frame) {
	switch f.Method {
	case "item/commandExecution/requestApproval":
		t.gateItem(f, itemCommand)
	case "item/fileChange/requestApproval":
		t.gateItem(f, itemFileChange)
	case "mcpServer/elicitation/request":
		t.gateMCP(f)
	case "item/tool/requestUserInput":
		t.gateQuestion(f)
	default:
		t.Send(response{ID: f.ID, Error: &rpcError{Code: methodNotFound, Message: "drover does not support this request"}})
	}
}

func (t *translator) gateItem(f *frame, kind itemType) {
	p, a := &f.Params, approval{f.ID, verdict{Decision: "accept"}, verdict{Decision: "decline"}}
	// Inside a sandbox, every approval is leave to go beyond it.
	if t.confined || t.accept(p) == nil {
		t.Send(response{ID: a.id, Result: a.no})
		return
	}
	asked, _ := describe(item{ID: p.ItemID, Type: kind, Command: p.Command, Cwd: p.Cwd}, p.ThreadID != t.thread)
	c := t.open(p.ThreadID, asked)
	// Only the item that came before knows the paths of a patch.
	if p.Command == "" && c.item != nil {
		asked = *c.item
	}
	if c.allowed && covers(c.full, asked.full) {
		t.Send(response{ID: a.id, Result: a.yes})
		return
	}
	if c.reply == nil {
		c.description = asked
	}
	t.askApproval(c, a)
}

// covers reports whether an approval is for no more than the gate has allowed.
// A hook does not hear which shell is to run, nor what other hooks rewrite.
func covers(allowed, asked tool.Call) bool {
	switch {
	case asked.Kind == drover.ToolExecute:
		return asked.Dir == allowed.Dir && asked.Command == allowed.Command
	case allowed.Kind == drover.ToolExecute:
		return true // A patch inside a command has passed the hook by itself.
	default:
		return !slices.ContainsFunc(asked.Paths, func(path string) bool { return !slices.Contains(allowed.Paths, path) })
	}
}

// gateMCP declines a server's own forms. Codex's request to approve a call has
// the same shape, and does not name the call.
func (t *translator) gateMCP(f *frame) {
	p, a := &f.Params, approval{f.ID, verdict{Action: "accept"}, verdict{Action: "decline"}}
	var calls []*call
	if p.Meta.Approval == "mcp_tool_call" && t.accept(p) != nil {
		name, input := mcpName(p.ServerName, p.Meta.Tool), agent.InputJSON(p.Meta.Arguments)
		calls = t.turn.callsOf(func(c *call) bool {
			return c.thread == p.ThreadID && !c.elicited && c.item != nil && c.item.full.Name == name && c.item.full.Input == input
		})
	}
	if calls == nil {
		t.Send(response{ID: a.id, Result: a.no})
		return
	}
	c := calls[0]
	c.elicited = true
	if c.allowed {
		t.Send(response{ID: a.id, Result: a.yes})
		return
	}
	t.askApproval(c, a)
}

func (t *translator) askApproval(c *call, a approval) {
	t.ask(c, "", func(d agent.Decision) {
		decline := func(*rpcError) { t.Send(response{ID: a.id, Result: a.no}) }
		switch {
		case d.Allow:
			t.Send(response{ID: a.id, Result: a.yes})
		case d.Reason == "":
			decline(nil)
		default:
			// A verdict has no room for a reason, so that goes into the thread first.
			note := fmt.Sprintf("drover denied your %s call. %s", c.Name, d.Reason)
			t.request("thread/inject_items", newInjection(c.thread, note), decline)
		}
	})
}
