package engine

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A lane is the sessions that one refusal speaks for: whatever keeps the first
// from a turn, be it a hold or a review's width, keeps the rest from one too.
type lane struct {
	agent, account, model string
	review                drover.ReviewID
}

// claims are the sessions that want a turn now, by lane and by the age of their work.
// So an offer costs the same however many wait.
type claims struct {
	lanes  map[lane]*alarms
	laneOf map[string]lane
}

func newClaims() claims { return claims{map[lane]*alarms{}, map[string]lane{}} }

func (c claims) add(state session.State, since time.Time) {
	in := lane{state.Agent, state.Work.Account, state.NextModel(), state.Role.Review}
	if c.lanes[in] == nil {
		c.lanes[in] = newAlarms()
	}
	c.lanes[in].set(state.Name, since)
	c.laneOf[state.Name] = in
}

// remove reports whether the session had a claim.
func (c claims) remove(name string) bool {
	in, had := c.laneOf[name]
	if had {
		delete(c.laneOf, name)
		if c.lanes[in].clear(name); len(c.lanes[in].queue) == 0 {
			delete(c.lanes, in)
		}
	}
	return had
}

// oldest returns nil if no lane but the refused has a claim.
func (c claims) oldest(refused map[lane]bool) (oldest *alarm) {
	for in, waiting := range c.lanes {
		if first := waiting.queue[0]; !refused[in] && (oldest == nil || first.before(oldest)) {
			oldest = first
		}
	}
	return oldest
}
