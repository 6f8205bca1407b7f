package agenttest

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// Patience turns a hang into a failure that shows the events so far.
const Patience = 2 * time.Minute

// A Gate decides on tool calls in the engine's place.
type Gate func(drover.ToolCall) agent.Decision

// AllowAll is the gate that objects to nothing.
func AllowAll(drover.ToolCall) agent.Decision { return agent.Decision{Allow: true} }

// A Trace is a run of an agent's events.
type Trace []agent.Event

// Until returns the events up to the first that matches. The gate answers the
// tool calls before that one, unless it is nil.
func Until(t *testing.T, conn agent.Conn, gate Gate, last func(agent.Event) bool) (events Trace) {
	t.Helper()
	giveUp := time.After(Patience)
	for {
		select {
		case event, open := <-conn.Events():
			if !open {
				t.Fatalf("the agent is gone after %+v", events)
			}
			events = append(events, event)
			if last(event) {
				return events
			}
			if asks, ok := event.(agent.ToolAsks); ok && gate != nil {
				asks.Answer(gate(asks.Call))
			}
		case <-giveUp:
			t.Fatalf("nothing follows %+v", events)
		}
	}
}

// Is matches the events of one type.
func Is[E agent.Event](event agent.Event) bool {
	_, ok := event.(E)
	return ok
}

// EndsTurn matches the last event of a turn.
func EndsTurn(event agent.Event) bool {
	return Is[agent.TurnEnded](event) || Is[agent.Undelivered](event)
}

// All returns the events of one type.
func All[E agent.Event](events Trace) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// Only returns the event of one type, and fails unless there is exactly one.
func Only[E agent.Event](t *testing.T, events Trace) E {
	t.Helper()
	found := All[E](events)
	if len(found) != 1 {
		t.Fatalf("want one %T in %+v", *new(E), events)
	}
	return found[0]
}

// Text joins all that the agent said.
func (t Trace) Text() string {
	var said strings.Builder
	for _, piece := range All[agent.Text](t) {
		said.WriteString(piece.Text)
	}
	return said.String()
}

// Spent adds up all that the agent spent.
func (t Trace) Spent() (total agent.Spent) {
	for _, spent := range All[agent.Spent](t) {
		total.Tokens += spent.Tokens
		total.CostMicroUSD += spent.CostMicroUSD
	}
	return total
}
