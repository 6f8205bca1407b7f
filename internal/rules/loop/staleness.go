package loop

import "slices"

// A call that brings nothing new spends patience, and anything new restores all of it.
const (
	// patience is half an hour, in seconds.
	patience = 1800
	// pollCost is the most that a poll spends, so that slow polls can wait for hours.
	pollCost = 5
	callCost = patience / 40
	// grace is how many more such calls halt the turn. They run, since one may show that a fix worked.
	grace = 6

	maxSeen    = 24
	maxChanges = 16
)

// A role is what a call is to the calls around it.
type role uint8

const (
	looked role = iota
	failed
	changed
	waited
)

// An observation is what a call showed, whatever its details.
type observation struct {
	Subject mark `json:"s"`
	// Shown covers the subject and the result.
	Shown mark `json:"n"`
	Role  role `json:"r,omitempty"`
}

// A staleness is the time since an agent last saw anything new.
type staleness struct {
	// Seen has each of the latest observations once, oldest first.
	Seen []observation `json:"seen,omitempty"`
	// Changes are the latest edits. One that is made again changes nothing.
	Changes []mark `json:"changes,omitempty"`

	Calls   int  `json:"calls,omitempty"`
	Spent   int  `json:"spent,omitempty"`
	Overdue int  `json:"overdue,omitempty"`
	Noted   bool `json:"noted,omitempty"`
}

// before refuses one call once patience has run out, which is the way to give the agent a note.
func (d staleness) before(call Step) (staleness, Verdict) {
	again := func(s observation) bool { return s.Subject == call.observation.Subject && s.Role != changed }
	if d.Spent < patience || d.Noted || call.kind == vague || !slices.ContainsFunc(d.Seen, again) {
		return d, Verdict{}
	}
	d.Noted = true
	return d, Verdict{Kind: Refuse, Stale: d.Calls}
}

func (d staleness) after(step Step) (staleness, Verdict) {
	now := step.observation
	changes := step.edits && (step.kind == unseen || !slices.Contains(d.Changes, step.entry.Call))
	if changes {
		d.Changes = pushed(d.Changes, step.entry.Call, maxChanges)
	}
	switch {
	case step.waits && !changes:
		now.Role = waited
	case step.fails:
		now.Role = failed
	case changes:
		now.Role = changed
	}
	last := slices.IndexFunc(d.Seen, func(s observation) bool { return s.Shown == now.Shown })
	if last < 0 {
		return staleness{Seen: pushed(d.Seen, now, maxSeen), Changes: d.Changes}, Verdict{}
	}

	between := d.Seen[last+1:]
	d.Seen = slices.Concat(d.Seen[:last], between, []observation{now})
	d.Calls++
	price := cost(step, changes, between)
	if price > 0 && d.Spent >= patience {
		d.Overdue++
	}
	if d.Spent += price; d.Overdue >= grace {
		return d, Verdict{Kind: Halt, Stale: d.Calls}
	}
	return d, Verdict{}
}

// cost prices a call that showed nothing new, by what happened since it last showed the same.
func cost(step Step, changes bool, between []observation) int {
	since := func(r role) bool {
		return slices.ContainsFunc(between, func(s observation) bool { return s.Role == r })
	}
	changes = changes || since(changed)
	switch {
	case changes && step.fails && !since(failed):
		// It pays for the edit that did not help, too.
		return 2 * callCost
	case changes && step.fails:
		return callCost
	case step.waits:
		return step.pause
	case changes, since(waited):
		// A check that still passes is no setback, and a wait has paid for the looks after it.
		return 0
	default:
		return callCost
	}
}
