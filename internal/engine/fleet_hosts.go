package engine

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// retiredAtOnce bounds how long a retirement holds the other hosts up.
const retiredAtOnce = 100

// Hosts implements [Cluster].
func (f *Fleet) Hosts(ctx context.Context) ([]drover.Host, error) {
	hosts, err := f.hosts(ctx, "")
	if err != nil {
		return nil, err
	}
	busy, err := f.db.BusyOn(ctx)
	if err != nil {
		return nil, problem.Store(err)
	}
	views := hosts.Views()
	for i, host := range views {
		views[i].Waiting = max(busy[host.Name]-host.Running, 0)
	}
	return views, nil
}

// DrainHost implements [Cluster].
func (f *Fleet) DrainHost(ctx context.Context, name string, drain bool) (drover.Host, error) {
	err := f.e.decide(ctx, func(b *batch) error {
		host, err := b.host(name)
		switch {
		case err != nil || host.Draining == drain && !host.Retired:
			return err
		case host.Retired:
			return problem.HostRetired(name)
		case drain:
			host.Draining = true
			b.setStanding(host, "draining")
		default:
			host.Draining, b.table.offerDue = false, true
			b.setStanding(host, "resumed")
		}
		return nil
	})
	return f.hostAfter(ctx, name, err)
}

// RetireHost implements [Cluster].
func (f *Fleet) RetireHost(ctx context.Context, name string) (drover.Host, error) {
	var err error
	for done := false; !done && err == nil; {
		err = f.e.decide(ctx, func(b *batch) (err error) {
			done, err = b.retire(name)
			return err
		})
	}
	return f.hostAfter(ctx, name, err)
}

func (b *batch) retire(name string) (done bool, err error) {
	host, err := b.host(name)
	if err != nil {
		return false, err
	} else if !host.Away {
		return false, problem.HostUp(name)
	}
	sessions, err := b.tx.Store.UnclosedOn(b.ctx, name, retiredAtOnce)
	if err != nil {
		return false, problem.Store(err)
	}
	if !host.Retired {
		host.Retired, host.Draining = true, false
		b.setStanding(host, "retired")
		unplaced, err := b.tx.Store.UnclosedOn(b.ctx, "", math.MaxInt32)
		b.fail(err)
		for _, stored := range unplaced {
			b.rejectIfUnplaceable(b.latestOf(stored.State))
		}
	}
	for _, stored := range sessions {
		if state := b.latestOf(stored.State); state.Host == name {
			b.step(state, session.HostRetired{Need: b.needElsewhere(state)})
		}
	}
	return len(sessions) < retiredAtOnce, nil
}

// needElsewhere returns what a retired host's session asks of another, or nil if none could take it over.
func (b *batch) needElsewhere(state session.State) *placement.Need {
	if !state.CanOutliveHost() {
		return nil
	}
	messages, err := b.tx.Store.LatestMessages(b.ctx, state.Name, math.MaxInt32)
	b.fail(err)
	need := placement.Need{Agent: state.Agent, Labels: drover.Labels{}}
	for _, message := range messages {
		maps.Copy(need.Labels, message.SentWith().Labels)
	}
	if !need.SuitsAny(b.tx.Hosts.Views()) {
		return nil
	}
	return &need
}

// leave lets the others take over at once. If it fails, they do so when the lease has run out.
func (f *Fleet) leave(ctx context.Context) {
	f.e.process(ctx, []*job{reportJob(func(b *batch) error {
		if b.tx.Lock() {
			b.fail(b.markAway(b.tx.Hosts.Named(f.Host())))
		}
		return nil
	})})
}

func (b *batch) host(name string) (store.Host, error) {
	host := b.tx.Hosts.Named(name)
	if !b.tx.Lock() {
		return host, store.ErrNeedsLock
	} else if host.Name == "" {
		return host, problem.NoHost(name)
	}
	return host, nil
}

func (b *batch) setStanding(host store.Host, change string) {
	b.tx.Hosts = slices.Clone(b.tx.Hosts)
	for i := range b.tx.Hosts {
		if b.tx.Hosts[i].Name == host.Name {
			b.tx.Hosts[i] = host
		}
	}
	if b.changes.Standings == nil {
		b.changes.Standings = map[string]store.Standing{}
	}
	b.changes.Standings[host.Name] = host.Standing
	b.changes.Events = append(b.changes.Events, drover.Event{Time: b.at, Type: drover.EventHost, Actor: b.actor, Rule: change, Text: host.Name})
}

func (f *Fleet) hostAfter(ctx context.Context, name string, err error) (drover.Host, error) {
	if err != nil {
		return drover.Host{}, err
	}
	hosts, err := f.Hosts(ctx)
	for _, host := range hosts {
		if host.Name == name {
			return host, nil
		}
	}
	return drover.Host{}, err
}
