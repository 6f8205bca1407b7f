package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A Fleet is the [Cluster] of hosts that share a PostgreSQL database. Each session is this host's, another
// live host's, or hostless. A batch goes by the host's copy of the shared state, and is run again if its commit
// finds that out of date. Only a batch that changes more than this host's sessions takes the fleet's lock.
//
// The exported methods beyond those of Cluster pass on what other hosts ask of this one.
type Fleet struct {
	e     *Engine
	db    *store.Fleet
	relay Relay
}

// NewFleet returns the cluster for [Options]. The host must have joined the database.
func NewFleet(db *store.Fleet, relay Relay) *Fleet { return &Fleet{db: db, relay: relay} }

// Host implements [Cluster].
func (f *Fleet) Host() string { return f.db.Host }

func (f *Fleet) join(e *Engine) { f.e = e }

func (f *Fleet) hosts(ctx context.Context, only string) (store.Hosts, error) {
	hosts, err := f.db.Hosts(ctx, only)
	return hosts, problem.Store(err)
}

func (f *Fleet) ask(ctx context.Context, host string, request []byte) ([]byte, error) {
	return f.relay.Ask(ctx, host, request)
}

// check refuses nothing, since another host may have what this one lacks.
func (*Fleet) check(drover.Request) error { return nil }

// errStopped words the error for a stopped engine: either the daemon is ending, or the host has lost its
// lease and will join again.
func (f *Fleet) errStopped() error {
	select {
	case <-f.db.Severed():
		return problem.Store(store.ErrFenced)
	default:
		return problem.ShuttingDown()
	}
}

// begin takes in what other hosts have committed. Their clocks are taken to be right.
func (*Fleet) begin(b *batch) {
	t, shared := b.table, b.tx.Shared
	if !maps.EqualFunc(t.holds, shared.Holds, account.Holds.Equal) {
		clear(t.holds)
		maps.Copy(t.holds, shared.Holds)
		t.offerDue = true
	}
	t.settings, b.oldSettings = shared.Settings, shared.Settings
	maps.Copy(t.days, shared.Days)
}

// catchUp applies other hosts' decisions, such as a revoked token, to this host's sessions. It also
// marks each host whose lease is over as away.
func (*Fleet) catchUp(b *batch) {
	for _, id := range b.tx.Revoked {
		if !b.table.senders.revoked[id] {
			b.stepAll(session.TokenRevoked{ID: id})
		}
	}
	if settings := b.table.settings; !settings.Enabled && settings.TimesOff != b.table.timesOff {
		b.fail(b.endContinues())
	}
	for _, host := range b.tx.Hosts {
		if !host.Lapsed || host.Away || !b.tx.Lock() {
			continue
		}
		lapsed, err := b.tx.Seize(host)
		if b.fail(err); lapsed {
			b.opts.Log.Warn("a host's lease has run out", "host", host.Name)
			b.fail(b.markAway(host))
		}
	}
	b.dropStrayEnvs()
}

// markAway tells a host's sessions that it has gone. Its agents must surely have ended.
func (b *batch) markAway(host store.Host) error {
	sessions, err := b.tx.Store.SessionsOn(b.ctx, host.Name)
	if err != nil {
		return err
	}
	host.Away = true
	b.setStanding(host, "away")
	for _, stored := range sessions {
		name := stored.Name
		b.step(b.latestOf(stored.State), session.HostGone{})
		for _, id := range b.tx.Revoked { // The host may have missed these revocations.
			b.step(b.table.sessions[name], session.TokenRevoked{ID: id})
		}
		b.look(name)
		b.wakeAtDeadline(b.table.sessions[name])
	}
	return nil
}

// finish adds what the other hosts need to know of the batch.
func (*Fleet) finish(b *batch) {
	load := store.Load{Turns: len(b.table.turns)}
	for _, account := range b.table.turns {
		if account != "" {
			load.Probes = append(load.Probes, account)
		}
	}
	slices.Sort(load.Probes)
	b.changes.Load = &load
	for name, state := range b.changes.Sessions {
		if state.SeeksHost() {
			b.askToTake(name, *state.Need)
		}
		if deadline, known := b.deadlines[name]; !known || !deadline.Equal(state.Deadline()) {
			b.wakeAtDeadline(state)
		}
	}
}

// wakeAtDeadline adds a job that wakes a hostless session at its deadline. Any other session is woken by
// its host's timer.
func (b *batch) wakeAtDeadline(state session.State) {
	if deadline := state.Deadline(); !deadline.IsZero() && b.hostless(state) {
		b.deadlines[state.Name] = deadline
		b.changes.Jobs = append(b.changes.Jobs, store.Job{Args: store.WakeJob{Session: state.Name}, At: deadline})
	}
}

// Look lets a session notice a deadline that has passed, or the end of a message
// that it waits for. It is safe at any time.
func (f *Fleet) Look(ctx context.Context, name string) error {
	_, err := f.e.routes.look(ctx, nil, name)
	return err
}

func (e *Engine) lookHere(ctx context.Context, name string) (struct{}, error) {
	return struct{}{}, e.decide(ctx, func(b *batch) error {
		state, err := b.session(name)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return problem.Store(err)
		}
		b.step(state, session.Alarm{})
		b.look(name)
		// By this host's clock it may be too early, and then nothing else would ask again.
		b.wakeAtDeadline(b.table.sessions[name])
		return nil
	})
}

// Nudge has the engine run a batch, for what other hosts may have changed.
func (f *Fleet) Nudge() { f.e.nudged.Notify() }

// Hear wakes the watchers, and if need be the loop, after another host's commit.
func (f *Fleet) Hear(notice store.ChangeNotice) {
	f.e.watchers.hear(notice)
	if notice.Anything || notice.Shared {
		f.Nudge()
	}
}

// dropStrayEnvs removes the environments of sessions that were sent here and went elsewhere.
func (b *batch) dropStrayEnvs() {
	if len(b.table.strays) == 0 || b.at.Sub(b.table.straysSeenAt).Abs() < recheckEvery {
		return
	}
	b.table.straysSeenAt = b.at
	unplaced, err := b.tx.Store.StillUnplaced(b.ctx, slices.Collect(maps.Keys(b.table.strays)))
	for name := range b.table.strays {
		if _, loaded := b.table.sessions[name]; loaded {
			delete(b.table.strays, name)
		} else if err == nil && !unplaced[name] {
			delete(b.table.strays, name)
			b.removeEnv(name)
		}
	}
}
