package engine

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// consideredAtOnce bounds how many unplaced sessions a batch reads when none of them can start, as when
// a budget is spent.
const consideredAtOnce = 32

// unplaced yields the sessions that this host might take, oldest first.
func (b *batch) unplaced() iter.Seq[store.Placement] {
	return func(yield func(store.Placement) bool) {
		if b.shuttingDown || b.draining() || b.self().State != drover.HostUp {
			return
		} else if !b.tx.Unplaced {
			b.changes.NoneUnplaced = true
			return
		}
		for waiting, err := range b.tx.Store.Placements(b.ctx) {
			if b.considered >= consideredAtOnce {
				b.nudged.Notify() // The other hosts get to write first.
				return
			}
			if b.fail(err); err != nil || b.takes(waiting.Need) && !yield(waiting) || b.tx.WantsLock() {
				return
			}
		}
	}
}

// take moves a session to this host only if its turn begins at once. Otherwise another host might begin it sooner.
func (b *batch) take(name string) (refused bool) {
	if _, loaded := b.table.sessions[name]; !loaded {
		b.considered++
	}
	state, err := b.session(name)
	if err != nil || !state.SeeksHost() || !b.takes(*state.Need) {
		return false
	}
	if b.fetchesFor(state) {
		b.considered-- // Or the next batch would come at once, and find the same.
		return false
	}
	// The last host that suits takes it anyway, so that it is rejected for a true cause.
	if others := state.Need.Without(b.table.host).Suitable(b.tx.Hosts.Views()); len(others) > 0 {
		switch trial := b.try(state); {
		case !trial.over:
			b.considered--
			return b.at.Sub(trial.began) < reachGrace // Younger sessions wait behind it, but not for long.
		case !trial.able || !b.canGuard(state):
			b.step(state, session.Decline{Host: b.table.host})
			return false
		}
	}
	here := state
	if here.Host = b.table.host; state.Worktree != nil {
		here.Worktree, here.Dir = worktree.Rehome(b.opts.Home, name, *state.Worktree)
	}
	world := b.world(here)
	next, duties := session.Step(state, session.Take{Host: here.Host, Dir: here.Dir, Worktree: here.Worktree}, world)
	_, refused = next.Claim()
	if refused = refused && !state.Orphan; !refused && b.tx.Lock() {
		delete(b.trials, trialKey{name, state.Agent})
		b.keepState(state, next, true)
		b.keepDuties(state, world, duties)
	}
	return refused
}

// fetchesFor reports whether work here has given up its slot to wait for the session's
// repository. Each further session would too, and this host would take them all.
func (b *batch) fetchesFor(state session.State) bool {
	for name := range b.runners {
		if other := b.table.sessions[name]; other.Work.Yielded && other.Worktree != nil && state.Worktree != nil && other.Worktree.Repo == state.Worktree.Repo {
			return true
		}
	}
	return false
}

// trialLife is how long a host remembers that it could start a session.
const trialLife = time.Hour

// A trial checks, off the loop, whether this host could start a session's agent.
type trial struct {
	began      time.Time
	over, able bool
}

type trialKey struct{ session, agent string }

// try returns a session's trial, and begins one if there is none.
func (b *batch) try(state session.State) *trial {
	key := trialKey{state.Name, state.Agent}
	if t := b.trials[key]; t != nil {
		if t.over && !t.able && b.tx.Lock() { // A later trial may succeed.
			delete(b.trials, key)
		}
		return t
	}
	maps.DeleteFunc(b.trials, func(_ trialKey, t *trial) bool { return t.over && b.at.Sub(t.began) > trialLife })
	t, dir := &trial{began: b.at}, state.Dir
	if state.Worktree != nil {
		dir = b.opts.Home.Dir // The clone does not exist yet.
	}
	b.trials[key] = t
	go func(e *Engine, life context.Context, cfg config.Config) {
		slow := time.AfterFunc(reachGrace, e.nudged.Notify)
		defer slow.Stop()
		_, fault := e.opts.Adapters.Plan(cfg, state.Agent, dir, e.environment(state.Name))
		_ = e.report(life, func(b *batch) error { // It fails only once the engine has ended.
			t.over, t.able, b.table.offerDue = true, fault.Kind == "", true
			return nil
		})
	}(b.Engine, b.ctx, b.cfg)
	return t
}

func (b *batch) canGuard(state session.State) bool {
	front := cmp.Or(state.Front(), &session.Message{})
	_, err := b.cfg.Policies.Get(front.Policy)
	return err == nil && b.checkBudgets(state, front.Budget, drover.Budget{}, b.totalsOf(state.Shares)) == nil
}

// rejectUnplaceable ends the work of those among the changed sessions that no host suits any more.
func (b *batch) rejectUnplaceable() {
	for found := true; found; b.offerSlots() {
		found = false
		for _, state := range b.changes.Sessions {
			found = b.rejectIfUnplaceable(state) || found
		}
	}
}

func (b *batch) rejectIfUnplaceable(state session.State) bool {
	if !state.SeeksHost() || state.Need.SuitsAny(b.tx.Hosts.Views()) {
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
	hosts := b.tx.Hosts.Views()
	for i, host := range hosts {
		if host.Name == b.table.host {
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
func (f *Fleet) Place(ctx context.Context, name string) error {
	return f.e.decide(ctx, func(b *batch) error {
		b.table.offerDue, b.tx.Unplaced = true, true
		b.offerSlots()
		if state, err := b.session(name); err == nil && state.SeeksHost() && !b.slotFree() {
			b.askToTake(name, *state.Need)
		}
		return nil
	})
}
