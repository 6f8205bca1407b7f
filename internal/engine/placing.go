package engine

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/worktree"
)

// consideredAtOnce bounds a turn in which no session fills a slot, as when a budget is spent.
const consideredAtOnce = 32

// pinned reports whether a new session must stay on the host that opens it, since it
// works with that host's own repository.
func (sub *submission) pinned() bool {
	return sub.role.Review != "" || sub.request.Review || sub.lacksRepo || sub.worktree != nil && sub.worktree.Repo == ""
}

// withLabels is nil if this host has them, and otherwise names the best that does.
func (e *Engine) withLabels(ctx context.Context, labels drover.Labels, agent string) error {
	if len(labels) == 0 {
		return nil
	}
	hosts, err := e.hosts(ctx)
	if err != nil {
		return err
	} else if hosts == nil {
		return errNoFleet(labels)
	} else if placement.Matches(hosts.Named(e.Host()).Profile.Labels, labels) {
		return nil
	} else if err := placement.CheckOffered(hosts.Views(), labels); err != nil {
		return Invalid(err)
	}
	need := placement.Need{Agent: cmp.Or(agent, fleetAgent(e.config(), hosts.Views(), labels)), Labels: labels}
	if best, found := need.Best(hosts.Views()); found {
		return Elsewhere{best.Name}
	} else if len(need.Suitable(hosts.Views())) == 0 {
		return Invalid(need.Lack())
	}
	return Problem(drover.ProblemConflict, "Work on a host's own repository cannot wait for one, and %s; see `drover host list`.", need.Wait(hosts.Views()).Label)
}

func errNoFleet(labels drover.Labels) error {
	return Problem(drover.ProblemInvalidRequest, "No host has %s, since this daemon is in no fleet; leave out --label.", placement.Words(labels))
}

// fleetAgent is the default agent among those of the hosts with some labels.
func fleetAgent(cfg config.Config, hosts []drover.Host, labels drover.Labels) string {
	return cfg.PickAgent(func(agent config.Agent) bool {
		return len(placement.Need{Agent: agent.Name, Labels: labels}.Suitable(hosts)) > 0
	}).Name
}

// offerNew gives a new session what it needs of a host, and this one if that suits. A
// fault here is no reason to turn it away while another host may do.
func (b *batch) offerNew(state *session.State, sub *submission) (fault rejection.Cause, err error) {
	labels := sub.request.Labels
	if b.turn == nil && len(labels) > 0 {
		return fault, errNoFleet(labels)
	} else if b.turn == nil {
		return sub.startFault, nil
	}
	hosts, self := b.turn.Hosts.Views(), b.self()
	if sub.pinned() {
		if self.State == drover.HostDraining && sub.origin != drover.OriginReview {
			return fault, Problem(drover.ProblemConflict,
				"Host %s is draining, and this would work on its repository; use --repo, or `drover host resume %[1]s`.", self.Name)
		}
		return sub.startFault, nil
	}
	if err := placement.CheckOffered(hosts, labels); err != nil {
		return fault, Invalid(err)
	}
	need := placement.Need{Agent: state.Agent, Labels: labels, Finder: self.Name}
	if sub.startFault.Kind != "" {
		need = need.Without(self.Name)
	}
	if len(need.Suitable(hosts)) == 0 {
		if _, err := b.cfg.Agent(state.Agent); err != nil || !placement.Matches(self.Labels, labels) {
			return fault, Invalid(need.Lack())
		}
		return sub.startFault, nil
	}
	if state.Need = &need; !b.takes(need) {
		state.Host = ""
	}
	return fault, nil
}

func (b *batch) self() drover.Host { return b.turn.Hosts.Named(b.Host()).View() }

func (b *batch) takes(need placement.Need) bool {
	self := b.self()
	return self.State == drover.HostUp && need.Suits(self)
}

// checkLabels refuses those that a session's host lacks.
func (b *batch) checkLabels(state session.State, labels drover.Labels) error {
	switch {
	case len(labels) == 0:
	case b.turn == nil:
		return errNoFleet(labels)
	case state.Need != nil && placement.Matches(state.Need.Labels, labels):
	case !placement.Matches(b.turn.Hosts.Named(state.Host).Profile.Labels, labels):
		return Problem(drover.ProblemConflict,
			"Session %s is not on a host with %s, and only a new one can choose; leave out --label or -s.", state.Name, placement.Words(labels))
	}
	return nil
}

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
	if !state.SeeksHost() || len(state.Need.Suitable(b.turn.Hosts.Views())) > 0 {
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

// dropStrayEnvs removes the environments of sessions that were sent here and went elsewhere.
func (b *batch) dropStrayEnvs() {
	if len(b.table.strays) == 0 || b.at.Sub(b.table.straysSeenAt).Abs() < recheckEvery {
		return
	}
	b.table.straysSeenAt = b.at
	unplaced, err := b.opts.Fleet.StillUnplaced(b.ctx, slices.Collect(maps.Keys(b.table.strays)))
	for name := range b.table.strays {
		if _, loaded := b.table.sessions[name]; loaded {
			delete(b.table.strays, name)
		} else if err == nil && !unplaced[name] {
			delete(b.table.strays, name)
			b.removeEnv(name)
		}
	}
}
