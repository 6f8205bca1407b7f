package engine

import (
	"context"
	"iter"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/worktree"
)

// consideredAtOnce bounds a turn in which no session fills a slot, as when a budget is spent.
const consideredAtOnce = 32

// unplaced yields the sessions that this host might take, oldest first.
func (b *batch) unplaced() iter.Seq[store.Placement] {
	return func(yield func(store.Placement) bool) {
		if b.turn == nil || !b.turn.Unplaced || b.shuttingDown || b.draining() || b.self().State != drover.HostUp {
			return
		}
		for waiting, err := range b.opts.Fleet.Placements(b.ctx) {
			if b.considered >= consideredAtOnce {
				b.Nudge() // The other hosts get a turn first.
				return
			}
			if b.fail(err); err != nil || b.takes(waiting.Need) && !yield(waiting) {
				return
			}
		}
	}
}

// take keeps a session only if its turn begins, or else another host could begin it sooner.
func (b *batch) take(name string) (refused bool) {
	if _, loaded := b.table.sessions[name]; !loaded {
		b.considered++
	}
	state, err := b.session(name)
	if err != nil || !state.SeeksHost() || !b.takes(*state.Need) {
		return false
	}
	if b.fetchesFor(state) {
		b.considered-- // Or the next turn would come at once, and find the same.
		return false
	}
	// The last host that suits takes it anyway, so that it is rejected for a true cause.
	if others := state.Need.Without(b.Host()).Suitable(b.turn.Hosts.Views()); len(others) > 0 && !b.canStart(state) {
		b.step(state, session.Decline{Host: b.Host()})
		return false
	}
	here := state
	if here.Host = b.Host(); state.Worktree != nil {
		here.Worktree, here.Dir = worktree.Rehome(b.opts.Home, name, *state.Worktree)
	}
	world := b.world(here)
	next, duties := session.Step(state, session.Take{Host: here.Host, Dir: here.Dir, Worktree: here.Worktree}, world)
	if _, refused = next.Claim(); !refused {
		b.keepState(state, next, true)
		b.keepDuties(state, world, duties)
	}
	return refused
}

// fetchesFor reports whether work here has given up its slot to wait for the session's
// repository. Each further session would too, and this host would take them all.
func (b *batch) fetchesFor(state session.State) bool {
	for name := range b.runners {
		if other := b.table.sessions[name]; other.Task.Yielded && other.Worktree != nil && state.Worktree != nil && other.Worktree.Repo == state.Worktree.Repo {
			return true
		}
	}
	return false
}

func (b *batch) canStart(state session.State) bool {
	dir, front := state.Dir, state.Front()
	if state.Worktree != nil {
		dir = b.opts.Home.Dir // The clone is yet to come.
	}
	env, envErr := b.environment(state.Name)
	_, policyErr := b.cfg.Policies.Get(front.Policy)
	_, fault := b.opts.Adapters.Plan(b.cfg, state.Agent, dir, env)
	return envErr == nil && policyErr == nil && fault.Kind == "" && b.checkBudgets(state, front.Budget, drover.Budget{}) == nil
}

// rejectUnplaceable ends the work of those among the changed sessions that no host suits any more.
func (b *batch) rejectUnplaceable() {
	for found := b.turn != nil; found; b.offerSlots() {
		found = false
		for _, state := range b.changes.Sessions {
			found = b.rejectIfUnplaceable(state) || found
		}
	}
}

func (b *batch) rejectIfUnplaceable(state session.State) bool {
	if !state.SeeksHost() || state.Need.SuitsAny(b.turn.Hosts.Views()) {
		return false
	}
	b.step(b.latestOf(state), session.Unplaceable{})
	return true
}

// latestOf returns a session as the batch has left it, given a state from the store.
func (b *batch) latestOf(stored session.State) session.State {
	if state, loaded := b.table.sessions[stored.Name]; loaded {
		return state
	}
	return stored
}

// askToTake wakes the best host for a session, if any has a free slot. Otherwise the
// first to free one looks by itself.
func (b *batch) askToTake(name string, need placement.Need) {
	hosts := b.turn.Hosts.Views()
	for i, host := range hosts {
		if host.Name == b.Host() {
			hosts[i].Running, hosts[i].Slots = len(b.table.turns), b.cfg.MaxParallel
		}
		for _, job := range b.changes.Jobs {
			if job.Host == host.Name {
				hosts[i].Running++
			}
		}
	}
	if best, found := need.Best(hosts); found && placement.Free(best) > 0 {
		b.changes.Jobs = append(b.changes.Jobs, store.Job{Args: store.PlaceJob{Session: name}, Host: best.Name})
	}
}

// Place offers this host's free slots to the sessions that have no host. If it has
// filled up meanwhile, it passes the named one on.
func (e *Engine) Place(ctx context.Context, name string) error {
	return e.decide(ctx, func(b *batch) error {
		b.table.offerDue = true
		b.offerSlots()
		if state, err := b.session(name); err == nil && state.SeeksHost() && !b.slotFree() {
			b.askToTake(name, *state.Need)
		}
		return nil
	})
}
