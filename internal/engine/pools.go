package engine

import (
	"maps"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A Pool is a budget and some slots that a group of sessions shares. A session is in the pool
// that its [session.Role] names.
type Pool struct {
	Budget drover.Budget
	// Width is how many of the sessions may have a turn at once.
	Width int
}

type pool struct {
	Pool
	spent budget.Spend
}

// SetPool puts a pool's limits in force, and counts what its sessions have spent before. The
// engine keeps no record of the limits, so a feature sets them again in [Hooks.Start].
func (tx *Tx) SetPool(id drover.ReviewID, limits Pool) error {
	b := tx.change()
	p, open := b.table.pools[id]
	if !open {
		var err error
		if p.spent, err = b.tx.Store.ReviewSpent(b.ctx, id); err != nil {
			return problem.Store(err)
		}
	}
	p.Pool = limits
	b.changePools()[id], b.table.offerDue = p, true
	return nil
}

// HasPool reports whether a pool's limits are in force.
func (tx *Tx) HasPool(id drover.ReviewID) bool {
	_, open := tx.b.table.pools[id]
	return open
}

// EndPool lifts a pool's limits.
func (tx *Tx) EndPool(id drover.ReviewID) { delete(tx.change().changePools(), id) }

// changePools returns the pools, after it has kept a copy for undoing the batch.
func (b *batch) changePools() map[drover.ReviewID]pool {
	if b.oldPools == nil {
		b.oldPools = maps.Clone(b.table.pools)
	}
	return b.table.pools
}

func (b *batch) spendFromPool(id drover.ReviewID, spent budget.Spend) {
	if p, open := b.table.pools[id]; open && !spent.IsZero() {
		p.spent = p.spent.Plus(spent)
		b.changePools()[id], b.changes.ReviewSpends[id] = p, p.spent
	}
}

// inPool adds a pool's limits to the world of one of its sessions.
func (b *batch) inPool(world *session.World, id drover.ReviewID) {
	p, open := b.table.pools[id]
	if !open {
		return
	}
	turns := 0
	for name := range b.table.turns {
		if b.table.sessions[name].Role.Review == id {
			turns++
		}
	}
	world.Guards.ReviewBudget, world.ReviewSpent = p.Budget, p.spent
	world.SlotFree = world.SlotFree && turns < p.Width
}

// CheckAgent returns an error if an agent could not work in a folder under a pool's budget. It returns
// the agent's name, which for "" is the default agent's.
func (e *Engine) CheckAgent(agent, dir string, env []string, limits drover.Budget) (string, error) {
	cfg := e.config()
	if agent == "" {
		agent = launch.DefaultAgent(cfg, dir, env)
	}
	if _, err := cfg.Agent(agent); err != nil {
		return "", problem.Invalid(err)
	}
	if _, cause := e.opts.Adapters.Plan(cfg, agent, dir, env); cause.Kind != "" {
		return "", problem.AgentCannot(agent, "take part", cause)
	}
	world := session.World{Guards: guardsOf(cfg, cfg.Agents[agent].Account)}
	world.Guards.ReviewBudget = limits
	return agent, e.enforceable(cfg, agent, session.State{}.Ledger(world, cfg.Budgets.Message, drover.Budget{}))
}
