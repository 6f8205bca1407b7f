package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// In a fleet a batch is a turn: it begins once no other host's is in the making, and
// first takes in what those have changed for all. A session is then this host's, another
// live host's, or hostless: it has no host yet, or that is away. Any host may step one that
// is hostless, as a guest, which starts nothing and leaves the table with the batch.

// Host is this one's name, and is empty on one machine.
func (e *Engine) Host() string { return e.table.host }

func (e *Engine) hosts(ctx context.Context) (store.Hosts, error) {
	if e.opts.Fleet == nil {
		return nil, nil
	}
	hosts, err := e.opts.Fleet.Hosts(ctx)
	if err != nil {
		return nil, ErrStore(err)
	}
	return hosts, nil
}

// takeTurn returns nil on one machine.
func (e *Engine) takeTurn(ctx context.Context) (*store.Tx, error) {
	if e.opts.Fleet == nil {
		return nil, nil
	}
	turn, err := e.opts.Fleet.Begin(ctx)
	if err == nil {
		e.table.share(turn.Shared)
	}
	return turn, err
}

func (b *batch) hostless(state session.State) bool {
	return b.turn != nil && b.turn.Hosts.Named(state.Host).Away
}

func (b *batch) elsewhere(state session.State) error {
	if b.table.owns(state) || b.hostless(state) {
		return nil
	}
	return Elsewhere{state.Host}
}

// catchUp does to this host's sessions what other hosts could only decide, and
// marks those away whose lease is over.
func (b *batch) catchUp() {
	if b.turn == nil {
		return
	}
	for _, id := range b.turn.Revoked {
		if !b.table.senders.revoked[id] {
			b.stepAll(session.TokenRevoked{ID: id})
		}
	}
	if settings := b.table.settings; !settings.Enabled && settings.TimesOff != b.table.timesOff {
		b.fail(b.endContinues())
	}
	for _, host := range b.turn.Hosts {
		if host.Lapsed && !host.Away {
			b.opts.Log.Warn("a host's lease has run out", "host", host.Name)
			b.fail(b.markAway(host))
		}
	}
	b.dropStrayEnvs()
}

// markAway is for a host whose agents are surely gone.
func (b *batch) markAway(host store.Host) error {
	sessions, err := b.opts.Store.SessionsOn(b.ctx, host.Name)
	if err != nil {
		return err
	}
	host.Away = true
	b.setStanding(host, "away")
	for _, stored := range sessions {
		name := stored.Name
		b.step(b.latestOf(stored.State), session.HostGone{})
		for _, id := range b.turn.Revoked { // It may never have heard of these.
			b.step(b.table.sessions[name], session.TokenRevoked{ID: id})
		}
		b.look(name)
		b.wakeAtDeadline(b.table.sessions[name])
	}
	return nil
}

// stepHostless is stepAll for the unsettled sessions that have no live host.
func (b *batch) stepHostless(input session.Input) error {
	if b.turn == nil {
		return nil
	}
	unsettled, err := b.opts.Store.UnsettledSessions(b.ctx)
	for _, stored := range unsettled {
		if _, loaded := b.table.sessions[stored.Name]; !loaded && b.hostless(stored.State) {
			b.step(stored.State, input)
		}
	}
	return err
}

// finishTurn adds what the other hosts need to know of the batch.
func (b *batch) finishTurn() {
	if b.turn == nil {
		return
	}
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

// wakeAtDeadline leaves that to the host's own timer, if the session has one.
func (b *batch) wakeAtDeadline(state session.State) {
	if deadline := state.Deadline(); !deadline.IsZero() && b.hostless(state) {
		b.deadlines[state.Name] = deadline
		b.changes.Jobs = append(b.changes.Jobs, store.Job{Args: store.WakeJob{Session: state.Name}, At: deadline})
	}
}

func (b *batch) probedElsewhere(account string) bool {
	return b.turn != nil && slices.ContainsFunc(b.turn.Hosts, func(host store.Host) bool {
		return host.Name != b.Host() && !host.Away && slices.Contains(host.Load.Probes, account)
	})
}

// Look lets a session notice a deadline that has passed, or the end of a message
// that it waits for. It is safe at any time.
func (e *Engine) Look(ctx context.Context, name string) error {
	_, err := e.routes.look(ctx, nil, name)
	return err
}

func (e *Engine) lookHere(ctx context.Context, name string) (struct{}, error) {
	return struct{}{}, e.decide(ctx, func(b *batch) error {
		state, err := b.session(name)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return ErrStore(err)
		}
		b.step(state, session.Alarm{})
		b.look(name)
		// By this host's clock it may be too early, and then nothing else would ask again.
		b.wakeAtDeadline(b.table.sessions[name])
		return nil
	})
}

// Nudge has the engine take a turn, for what other hosts may have changed.
func (e *Engine) Nudge() { e.nudged.Notify() }

// Hear takes in another host's news.
func (e *Engine) Hear(notice store.ChangeNotice) {
	e.watchers.hear(notice)
	if notice.Anything || notice.Shared {
		e.Nudge()
	}
	if notice.Anything || notice.Outbox {
		e.posted.Notify()
	}
}

// hostWait says why no host runs a session, and is nil if one does.
func hostWait(hosts store.Hosts, state session.State) *drover.Wait {
	switch host := hosts.Named(state.Host); {
	case hosts == nil:
	case state.Host == "" && state.Need != nil:
		return state.Need.Wait(hosts.Views())
	case host.Away || host.Lapsed:
		return placement.AwayWait(state.Host)
	}
	return nil
}
