package metrics

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

func (m *Metrics) writeWork(ctx context.Context, p *page) error {
	census, censusErr := m.Census(ctx)
	unsettled, sessionsErr := m.UnsettledSessions(ctx)
	size, sizeErr := m.Size(ctx)
	if err := errors.Join(censusErr, sessionsErr, sizeErr); err != nil {
		return err
	}
	states := tallyOf(drover.SessionIdle, drover.SessionRunning, drover.SessionWaiting, drover.SessionPaused, drover.SessionHalted, drover.SessionClosed)
	states.add(drover.SessionIdle, census.IdleSessions)
	states.add(drover.SessionClosed, census.ClosedSessions)
	for _, stored := range unsettled {
		// The world decides only what a session waits for, and not that it does.
		states.add(stored.Summary(session.World{}).State, 1)
	}
	states.writeTo(p.family(kindGauge, "drover_sessions", "Sessions in the store."), "state")
	p.family(kindGauge, "drover_open_messages", "Messages without an outcome.").sample(float64(census.OpenMessages))
	p.family(kindGauge, "drover_pending_approvals", "Approvals that wait for a person.").sample(float64(census.PendingApprovals))
	p.family(kindGauge, "drover_pending_notifications", "Notifications in the outbox.").sample(float64(census.PendingDeliveries))
	p.family(kindGauge, "drover_store_bytes", "The size of the store.").sample(float64(size))
	return nil
}

func (m *Metrics) writeAccounts(ctx context.Context, p *page) error {
	holds, holdsErr := m.Holds(ctx)
	days, daysErr := m.SpentSince(ctx, "")
	if err := errors.Join(holdsErr, daysErr); err != nil {
		return err
	}
	held := p.family(kindGauge, "drover_account_held", "1 for each account that is held.")
	for _, name := range slices.Sorted(maps.Keys(holds)) {
		if hold := holds[name]; hold.Blocks(time.Now()) {
			held.sample(1, label{"account", name}, label{"class", string(hold.Class)})
		}
	}

	spent := map[string]drover.Usage{}
	for day, total := range days {
		spent[day.Account] = spent[day.Account].Plus(total.Usage)
	}
	accounts := slices.Sorted(maps.Keys(spent))
	tokens := p.family(kindCounter, "drover_tokens_total", "Tokens that agents reported, over the life of the store.")
	for _, name := range accounts {
		tokens.sample(float64(spent[name].Tokens), label{"account", name})
	}
	cost := p.family(kindCounter, "drover_cost_usd_total", "Cost that agents reported, over the life of the store.")
	for _, name := range accounts {
		cost.sample(float64(spent[name].CostMicroUSD)/1e6, label{"account", name})
	}
	return nil
}
