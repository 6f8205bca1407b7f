package engine

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// retiredAtOnce bounds how long a retirement holds the other hosts up.
const retiredAtOnce = 100

// Hosts returns the fleet's by name.
func (e *Engine) Hosts(ctx context.Context) ([]drover.Host, error) {
	hosts, err := e.hosts(ctx)
	if err != nil || hosts == nil {
		return []drover.Host{}, err
	}
	busy, err := e.opts.Fleet.BusyOn(ctx)
	if err != nil {
		return nil, ErrStore(err)
	}
	views := hosts.Views()
	for i, host := range views {
		views[i].Waiting = max(busy[host.Name]-host.Running, 0)
	}
	return views, nil
}

// DrainHost keeps new sessions from a host, or lets them come again.
func (e *Engine) DrainHost(ctx context.Context, name string, drain bool) (drover.Host, error) {
	err := e.decide(ctx, func(b *batch) error {
		host, err := b.host(name)
		switch {
		case err != nil || host.Draining == drain && !host.Retired:
			return err
		case host.Retired:
			return Problem(drover.ProblemConflict, "Host %s is retired; it joins afresh when its daemon starts.", name)
		case drain:
			host.Draining = true
			b.setStanding(host, "draining")
		default:
			host.Draining, b.table.offerDue = false, true
			b.setStanding(host, "resumed")
		}
		return nil
	})
	return e.hostAfter(ctx, name, err)
}

// RetireHost ends all that waits for a host which is away. It is safe to repeat.
func (e *Engine) RetireHost(ctx context.Context, name string) (drover.Host, error) {
	var err error
	for done := false; !done && err == nil; {
		err = e.decide(ctx, func(b *batch) (err error) {
			done, err = b.retire(name)
			return err
		})
	}
	return e.hostAfter(ctx, name, err)
}

func (b *batch) retire(name string) (done bool, err error) {
	host, err := b.host(name)
	if err != nil {
		return false, err
	} else if !host.Away {
		return false, Problem(drover.ProblemConflict,
			"Host %s is up, and its agents may be at work; use `drover daemon stop` there, or wait for its lease to run out.", name)
	}
	sessions, err := b.opts.Fleet.UnclosedOn(b.ctx, name, retiredAtOnce)
	if err != nil {
		return false, ErrStore(err)
	}
	if !host.Retired {
		if err := b.retireReviews(name); err != nil {
			return false, ErrStore(err)
		}
		host.Retired, host.Draining = true, false
		b.setStanding(host, "retired")
		unplaced, err := b.opts.Store.SessionsOn(b.ctx, "")
		b.fail(err)
		for _, stored := range unplaced {
			b.rejectIfUnplaceable(b.latestOf(stored.State))
		}
	}
	for _, stored := range sessions {
		if state := b.latestOf(stored.State); state.Host == name {
			b.step(state, session.HostRetired{})
		}
	}
	return len(sessions) < retiredAtOnce, nil
}

func (b *batch) retireReviews(host string) error {
	open, err := b.opts.Store.Reviews(b.ctx, b.at, 0)
	for _, state := range open {
		if state.Host == host {
			b.keepReview(reviewrules.Step(state, reviewrules.HostRetired{}, b.at), true)
		}
	}
	return err
}

// leave lets the others take over at once. It is for when the last agent is gone.
func leave(b *batch) error {
	b.fail(b.markAway(b.turn.Hosts.Named(b.Host())))
	return nil
}

func (b *batch) host(name string) (store.Host, error) {
	if b.turn == nil {
		return store.Host{}, Problem(drover.ProblemConflict, "This daemon is in no fleet; hosts join one with `drover serve --database URL`.")
	}
	host := b.turn.Hosts.Named(name)
	if host.Name == "" {
		return host, Problem(drover.ProblemNotFound, "There is no host %.60q; `drover host list` shows them.", name)
	}
	return host, nil
}

func (b *batch) setStanding(host store.Host, change string) {
	for i := range b.turn.Hosts {
		if b.turn.Hosts[i].Name == host.Name {
			b.turn.Hosts[i] = host
		}
	}
	if b.changes.Standings == nil {
		b.changes.Standings = map[string]store.Standing{}
	}
	b.changes.Standings[host.Name] = host.Standing
	b.changes.Events = append(b.changes.Events, drover.Event{Time: b.at, Type: drover.EventHost, Actor: b.actor, Rule: change, Text: host.Name})
}

func (e *Engine) hostAfter(ctx context.Context, name string, err error) (drover.Host, error) {
	if err != nil {
		return drover.Host{}, err
	}
	hosts, err := e.Hosts(ctx)
	for _, host := range hosts {
		if host.Name == name {
			return host, nil
		}
	}
	return drover.Host{}, err
}
