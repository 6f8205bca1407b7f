package engine

import (
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
)

// minIdleAgents is how many unused processes stay warm, at the least. Each
// costs a hundred megabytes or more.
const minIdleAgents = 8

// offerToOlderWork runs before a caller's job, so that a new message finds a slot free only if no older
// work can use it. The time, the config or another host may have freed that work since the last offer.
func (b *batch) offerToOlderWork() {
	b.table.offerDue = b.table.offerDue || b.table.claims.any()
	b.offerSlots()
}

// offerSlots gives free slots to the oldest work. It runs after every job.
func (b *batch) offerSlots() {
	for _, name := range b.table.alarms.takeDue(b.at) {
		b.step(b.table.sessions[name], session.Alarm{})
	}
	for b.tellFollowers(); b.table.offerDue && b.slotFree(); b.tellFollowers() {
		b.table.offerDue = false
		refused := map[lane]bool{}
		for waiting := range b.unplaced() {
			if b.offerToClaims(refused, waiting.Since); !b.slotFree() {
				break
			}
			if in := (lane{agent: waiting.Need.Agent, model: waiting.Need.Model}); !refused[in] {
				refused[in] = b.take(waiting.Session)
			}
		}
		b.offerToClaims(refused, time.Time{})
	}
}

// offerToClaims offers free slots to the oldest claims. Unless before is zero, it skips the claims made
// after that time.
func (b *batch) offerToClaims(refused map[lane]bool, before time.Time) {
	for b.slotFree() {
		oldest := b.table.claims.oldest(refused)
		if oldest == nil || !before.IsZero() && oldest.at.After(before) {
			return
		}
		b.step(b.table.sessions[oldest.name], session.Offer{})
		if in, stillWaits := b.table.claims.laneOf[oldest.name]; stillWaits {
			refused[in] = true
		}
	}
}

func (b *batch) trimIdleAgents() {
	limit := max(minIdleAgents, b.cfg.MaxParallel)
	if len(b.table.idle) <= limit {
		return
	}
	// One that waits at the gate goes last, since it is in the middle of a turn.
	for _, atGate := range []bool{false, true} {
		for _, name := range oldestFirst(b.table.idle) {
			if state := b.table.sessions[name]; len(b.table.idle) > limit && state.AtGate() == atGate {
				b.step(state, session.Idle{})
			}
		}
	}
}

func (b *batch) slotFree() bool { return len(b.table.turns) < b.cfg.MaxParallel }
