package agenttest

import "github.com/drover-sh/drover/internal/agent"

// An Order follows an adapter's events, to tell one that breaks their contract.
type Order struct {
	inTurn, received bool
	open             map[string]bool
}

// BeginTurn reports false if a turn is in flight, so that none may be delivered.
func (o *Order) BeginTurn() bool {
	idle := !o.inTurn
	o.inTurn = true
	return idle
}

// Received reports whether the turn in flight has had its receipt.
func (o *Order) Received() bool { return o.received }

// Next reports whether an event may come now, whatever the agent.
func (o *Order) Next(event agent.Event) bool {
	if o.open == nil {
		o.open = map[string]bool{}
	}
	ok := o.received
	switch e := event.(type) {
	case agent.Receipt:
		ok, o.received = o.inTurn && !o.received, true
	case agent.Undelivered:
		ok, o.inTurn = o.inTurn && !o.received, false
	case agent.TurnEnded:
		ok, o.inTurn, o.received = o.inTurn && len(o.open) == 0 && e.Kind != 0, false, false
	case agent.ToolStarted:
		ok, o.open[e.Call.ID] = o.received && !o.open[e.Call.ID], true
	case agent.ToolAsks:
		ok = o.open[e.Call.ID]
	case agent.ToolEnded:
		ok = o.open[e.Call.ID]
		delete(o.open, e.Call.ID)
	case agent.Spent:
		ok = true // Its amounts are each adapter's to check.
	case agent.Notice:
		ok = o.inTurn && e.Quiet >= 0
	}
	return ok
}
