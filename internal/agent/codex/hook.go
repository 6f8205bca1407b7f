package codex

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/drover-sh/drover/internal/agent"
)

// A hookCall is one run of drover's hook. What it stands before waits for its
// answer. Unlike an approval, that answer leaves the sandbox as it is.
type hookCall struct {
	Event    hookEvent `json:"hook_event_name"`
	Session  string    `json:"session_id"`
	Subagent string    `json:"agent_id"`
	// Thread is set around a model call.
	Thread string `json:"thread_id"`
	Cwd    string `json:"cwd"`

	CallID   string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`

	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"token_usage"`

	answer func(output any)
}

func parseHook(input []byte, answer func(output any)) (*frame, bool) {
	h := &hookCall{answer: answer}
	return &frame{hook: h}, json.Unmarshal(input, h) == nil
}

func (h *hookCall) thread() string { return cmp.Or(h.Thread, h.Subagent, h.Session) }

// hookOutput lets things go on if it is empty.
type hookOutput struct {
	Tool toolVerdict `json:"hookSpecificOutput,omitzero"`
}

type toolVerdict struct {
	Event    hookEvent `json:"hookEventName"`
	Decision string    `json:"permissionDecision,omitempty"`
	Reason   string    `json:"permissionDecisionReason,omitempty"`
	Context  string    `json:"additionalContext,omitempty"`
}

func (h *hookCall) decide(d agent.Decision) {
	var output hookOutput
	switch {
	case !d.Allow:
		output.Tool = toolVerdict{Event: beforeTool, Decision: "deny", Reason: joinNonEmpty(" ", "drover denied the call.", d.Reason)}
	case d.Reply != "":
		output.Tool = toolVerdict{Event: beforeTool, Context: "The person has answered your question: " + d.Reply}
	}
	h.answer(output)
}

func (t *translator) readHook(h *hookCall) {
	switch h.Event {
	case beforeTool, beforeModel:
		t.parked = append(t.parked, h)
		return
	case afterTool:
		t.keepResult(h)
	case afterModel:
		t.spend(t.meter.advance(h.thread(), usage{h.Usage.Input, h.Usage.Cached, h.Usage.Output}))
		if t.runs[h.thread()] == "" {
			delete(t.replying, h.thread()) // No frame may ever come for this thread.
		}
	}
	h.answer(hookOutput{})
}

// endHook learns from the frames that a reply is complete. By then the engine
// has the reply's text and its usage.
func (t *translator) endHook(p *params) {
	if p.Run.EventName == "postModelRequest" && p.Run.Source == fromFlags {
		delete(t.replying, p.ThreadID)
	}
}

// unpark lets the hooks go on whose time has come. A tool call waits for the end
// of the reply that made it, so that the gate knows what the reply cost.
func (t *translator) unpark() {
	interrupted := t.turn != nil && t.turn.interrupted
	t.parked = slices.DeleteFunc(t.parked, func(h *hookCall) bool {
		due := h.Event == beforeTool && !t.replying[h.thread()] && !interrupted
		if due {
			t.gateHook(h)
		}
		return due
	})
	t.parked = slices.DeleteFunc(t.parked, func(h *hookCall) bool {
		due := h.Event == beforeModel && !t.pausesModel()
		if due {
			t.replying[h.thread()] = true
			h.answer(hookOutput{})
		}
		return due
	})
}

// pausesModel reports whether model calls must wait. During an ask, a script
// yields and a wait for a subagent times out. The model would then poll for
// days, or give its answer and drop the call.
func (t *translator) pausesModel() bool {
	turn := t.turn
	if turn == nil {
		return t.unfit
	}
	// Without an id, the hook has overtaken the frames of its run.
	return turn.id == "" || turn.asking() || turn.interrupted && turn.received
}

func (t *translator) gateHook(h *hookCall) {
	thread := h.thread()
	switch run := t.runs[thread]; {
	case run == "" || t.accept(&params{ThreadID: thread, TurnID: run}) == nil:
		h.decide(agent.Decision{Reason: "The turn is over."})
	case h.Tool == questionTool:
		h.answer(hookOutput{}) // It comes again as a request, which can take the reply.
	default:
		described := h.describe(thread != t.thread)
		c := t.open(thread, described)
		c.description = described
		t.ask(c, h.question(), func(d agent.Decision) {
			h.decide(d)
			if !d.Allow {
				t.finishCall(c, "", true)
			}
		})
	}
}

// keepResult is for a call that may get no item.
func (t *translator) keepResult(h *hookCall) {
	if t.turn == nil || t.turn.calls[h.CallID] == nil {
		return
	}
	var result string
	if json.Unmarshal(h.Response, &result) != nil {
		result = string(h.Response)
	}
	t.turn.calls[h.CallID].result = &result
}
