package acp

import (
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// argumentsPatience is how long a request waits for its call's arguments, which
// as a rule follow at once.
const argumentsPatience = 15 * time.Second

// A gateAsk is a request that was brought to the gate.
type gateAsk struct {
	full tool.Call
	// arguments are those that full was made of.
	arguments string
	// decision is nil until the gate has answered.
	decision *agent.Decision
}

// ask leaves answer uncalled outside a turn and after an interrupt.
func (t *translator) ask(request sdk.RequestPermissionRequest, answer func(agent.Decision)) []agent.Event {
	turn, update := t.turn, request.ToolCall
	if turn == nil {
		return nil
	}
	if id := update.ToolCallId; t.dialect.argumentsApart(id) && turn.tools[id] == nil && t.lastTools[id] != nil {
		// The request was still queued when its turn was cut short.
		answer(agent.Decision{})
		return nil
	}
	use := turn.tool(sdk.ToolCallUpdate{ToolCallId: update.ToolCallId}, t.threadOf(request.SessionId))
	if !t.dialect.argumentsApart(use.id) {
		use.learn(update)
	} else if !use.started {
		use.held = answer
		t.later(argumentsPatience, func(t *translator) []agent.Event {
			if t.turn != turn || use.started {
				return nil
			}
			use.partial = true
			return turn.advance(update, use.thread)
		})
		return turn.output(agent.Thinking{})
	}
	return turn.output(append(use.start(), turn.present(use, answer)...)...)
}

// release presents the request that waited for a call's arguments.
func (t *turn) release(use *toolUse) []agent.Event {
	answer := use.held
	if answer == nil {
		return nil
	}
	use.held = nil
	return t.present(use, answer)
}

func (t *turn) present(use *toolUse, answer func(agent.Decision)) []agent.Event {
	if t.interrupted || t.givenUp != nil {
		return nil
	}
	ask := &gateAsk{full: use.dialect.describe(use.claim), arguments: use.input.String()}
	if t.dialect.argumentsApart(use.id) {
		switch {
		case use.ended:
			// The request was still queued when another's denial withdrew it.
			answer(agent.Decision{})
			return nil
		case use.asked.allowed(ask.full):
			// The first request was for a folder outside the agent's own.
			answer(agent.Decision{Allow: true})
			return nil
		}
	}
	// What was shown so far describes the call, and is no result.
	use.asked, use.output = ask, ""
	ask.full.Thread = string(use.thread)
	t.retries.progress()
	return []agent.Event{agent.ToolAsks{Call: use.call(ask.full), Full: ask.full, Answer: func(decision agent.Decision) {
		ask.decision = &decision
		answer(decision)
	}}}
}

func (a *gateAsk) allowed(full tool.Call) bool {
	return a != nil && a.decision != nil && a.decision.Allow && a.full.Digest() == full.Digest()
}

func (u *toolUse) waits() bool { return u.asked != nil && u.asked.decision == nil }

func (t *turn) waitsAtGate() bool {
	for _, use := range t.tools {
		if use.waits() {
			return true
		}
	}
	return false
}
