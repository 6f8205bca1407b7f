package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A batch is the steps that share one commit. It changes the table as it goes,
// so that each step sees those before it, and remembers how to undo that.
type batch struct {
	*Engine
	// ctx lasts as long as the engine runs.
	ctx context.Context
	at  time.Time
	day string
	cfg config.Config
	// fingerprints caches each agent's fingerprint for this batch.
	fingerprints map[string]string
	// actor made the request that the current job serves, if any did.
	actor drover.Actor

	tx *store.Tx
	// spoiled is set by a job that has failed after it made changes. The batch must then begin again without it.
	spoiled bool
	// fault fails the whole batch. It holds an error that belongs to no single caller.
	fault error
	// considered counts the sessions without a host that the batch has read.
	considered int
	// deadlines has each hostless session's deadline for which a wake-up job exists.
	deadlines map[string]time.Time

	// totals has the budgets of tasks and batches that the batch has read or changed.
	totals map[store.TotalKey]budget.Total

	changes *store.Changes
	effects []sessionEffect
	// followers has the sessions that must still check the messages they wait for.
	followers []string
	// ended has the messages that may have ended in this batch.
	ended []drover.MessageID
	// busy has the calls of [Tx.SetBusy].
	busy map[string]bool

	// oldSessions has the states that undo restores, with nil for a session that it only removes.
	oldSessions map[string]*session.State
	oldHolds    map[string]account.Holds
	// oldPools is nil while the pools are as they were.
	oldPools    map[drover.ReviewID]pool
	oldSettings drover.ContinueSettings
	oldClock    time.Time
}

type sessionEffect struct {
	session string
	effect  session.Effect
}

func (e *Engine) newBatch(ctx context.Context, tx *store.Tx) *batch {
	now := e.Now()
	b := &batch{
		Engine: e, ctx: ctx, tx: tx, at: now, day: DayOf(now), cfg: e.config(), changes: store.NewChanges(now),
		fingerprints: map[string]string{}, deadlines: map[string]time.Time{}, totals: map[store.TotalKey]budget.Total{},
		busy:        map[string]bool{},
		oldSessions: map[string]*session.State{}, oldHolds: map[string]account.Holds{},
		oldSettings: e.table.settings, oldClock: e.table.clock,
	}
	b.changes.Tx = tx
	return b
}

func (b *batch) fail(err error) { b.fault = cmp.Or(b.fault, err) }

// session returns a session's latest state, or [store.ErrNotFound]. With [Elsewhere]
// there is a state too, which is only for reading.
func (b *batch) session(name string) (session.State, error) {
	if state, loaded := b.table.sessions[name]; loaded {
		return state, nil
	}
	stored, err := b.tx.Store.Session(b.ctx, name)
	if err != nil {
		b.changes.Opened[name] = errors.Is(err, store.ErrNotFound)
		return stored.State, err
	}
	if _, known := b.deadlines[name]; !known && b.hostless(stored.State) {
		b.deadlines[name] = stored.Deadline()
	}
	return stored.State, b.elsewhere(stored.State)
}

// message returns a message's latest record, or [store.ErrNotFound].
func (b *batch) message(id drover.MessageID) (*session.Message, error) {
	if message, changed := b.changes.Messages[id]; changed {
		return message, nil
	}
	return b.tx.Store.Message(b.ctx, id)
}

func (b *batch) world(state session.State) session.World {
	world := describeWorld(b.cfg, b.table.settings, b.table.holds, state, b.at)
	world.Probing = world.Holds.Any() && (b.table.probing(world.Account) || b.probedElsewhere(world.Account))
	world.SlotFree = b.slotFree()
	world.ShuttingDown = b.shuttingDown || b.draining() || !b.table.owns(state)
	world.Away, world.Checkpoints = !b.table.owns(state), b.opts.Checkpoints != nil && b.cfg.Undo.Enabled
	world.Setup, world.Env = b.fingerprint(state.Agent)+b.keyFiles.of(b.cfg, state.Agent).version, b.envs.Digest(state.Name)
	world.KeyFile = keyPath(b.cfg, state.Agent) != ""
	world.Today, world.Actor = b.spentToday(world.Account), b.actor
	b.goByDay(world.Account, world.Guards.DayBudget)
	world.Chance, world.NewID = rand.Float64(), drover.NewMessageID
	world.Totals = b.totalsOf(state.Shares)
	world.Fallbacks, world.FallbackAfter = b.freeFallbacks(state.Agent), b.cfg.Continue.FallbackAfter
	b.inPool(&world, state.Role.Review)
	return world
}

func (b *batch) fingerprint(agent string) string {
	if _, known := b.fingerprints[agent]; !known {
		b.fingerprints[agent] = launch.Fingerprint(b.cfg, agent)
	}
	return b.fingerprints[agent]
}

// describeWorld fills in the part of a world that views need too.
func describeWorld(cfg config.Config, settings drover.ContinueSettings, holds map[string]account.Holds, state session.State, now time.Time) session.World {
	name := accountOf(cfg, state)
	world := session.World{
		Now: now, Account: name, Holds: holds[name], Guards: guardsOf(cfg, name),
		Policy: recovery.Policy{
			ContinueSettings: settings,
			FirstDelay:       cfg.Continue.FirstDelay,
			MaxDelay:         cfg.Continue.MaxDelay,
			ResetMargin:      cfg.Continue.ResetMargin,
			MaxWait:          cfg.Continue.MaxWait,
		},
	}
	if state.Role.Review != "" {
		world.Policy = world.Policy.ForReview()
	}
	return world
}

func accountOf(cfg config.Config, state session.State) string {
	return cmp.Or(state.Work.Account, cfg.Agents[state.Agent].Account, state.Agent)
}

func (b *batch) step(state session.State, input session.Input) {
	world := b.world(state)
	next, duties := session.Step(state, input, world)
	b.keepState(state, next, len(duties.Messages) > 0)
	b.keepDuties(state, world, duties)
}

func (b *batch) stepAll(input session.Input) {
	for _, state := range b.table.all() {
		b.step(state, input)
	}
}

// stepNamed steps a session that a caller named.
func (b *batch) stepNamed(name string, input session.Input) error {
	state, err := b.session(name)
	if err != nil {
		return problem.Session(name, err)
	}
	b.step(state, input)
	return nil
}

func (b *batch) keepState(before, after session.State, touched bool) {
	name := after.Name
	if !b.table.owns(before) {
		b.tx.Lock() // The commit would find that out too, but only by asking the database.
	}
	if _, remembered := b.oldSessions[name]; !remembered {
		b.oldSessions[name] = nil
		if old, loaded := b.table.sessions[name]; loaded {
			b.oldSessions[name] = &old
		} else if before.Paused() {
			// After an undo, release must see the pause, or it removes the session's environment.
			b.oldSessions[name] = new(before)
		}
	}
	b.table.put(after, b.at)
	// Neither streamed text nor a longer queue changes what is stored, so they rewrite no session row.
	before.Process, before.FolderOp, before.Sight, before.Queue = after.Process, after.FolderOp, after.Sight, after.Queue
	before.LastTotals = after.LastTotals
	if _, written := b.changes.Sessions[name]; written || touched || !reflect.DeepEqual(before, after) {
		b.changes.Sessions[name] = after
	}
}

func (b *batch) keepDuties(state session.State, world session.World, duties session.Duties) {
	for _, message := range duties.Messages {
		b.changes.Messages[message.ID] = message
		b.noteOrder(message)
	}
	if !duties.Holds.Equal(world.Holds) {
		b.setHolds(world.Account, duties.Holds)
	}
	b.spendToday(world.Account, duties.Spent)
	b.keepWindows(world.Account, duties.Windows)
	b.spendFromPool(state.Role.Review, duties.Spent)
	b.keepTotal(budget.Task, duties.Totals.Task)
	b.keepTotal(budget.Batch, duties.Totals.Batch)
	if late := duties.LateEvidence; late.ID != "" {
		// If the message cannot be read it stays unknown, which is still true.
		if message, err := b.message(late.ID); err == nil {
			revised, event := late.Revise(*message, b.at)
			b.changes.Messages[late.ID], b.changes.Events = revised, append(b.changes.Events, event)
		}
	}
	b.changes.Events = append(b.changes.Events, duties.Events...)
	for _, effect := range duties.Effects {
		b.effects = append(b.effects, sessionEffect{state.Name, effect})
	}
}

func (b *batch) setHolds(name string, holds account.Holds) {
	if _, remembered := b.oldHolds[name]; !remembered {
		b.oldHolds[name] = b.table.holds[name]
	}
	b.table.setHolds(name, holds)
	b.changes.Holds[name] = holds
}
