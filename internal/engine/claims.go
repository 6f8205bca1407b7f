package engine

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A lane groups the sessions that share the same limits. If a hold or a full pool keeps the first from
// starting a turn, it keeps the rest waiting too.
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

func (c claims) any() bool { return len(c.lanes) > 0 }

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

// oldest returns the oldest claim outside the refused lanes, or nil.
func (c claims) oldest(refused map[lane]bool) (oldest *alarm) {
	for in, waiting := range c.lanes {
		if first := waiting.queue[0]; !refused[in] && (oldest == nil || first.before(oldest)) {
			oldest = first
		}
	}
	return oldest
}
