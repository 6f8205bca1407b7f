package engine

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Update runs a function on the loop as one transaction, and returns once its changes are on
// disk. If the function returns an error, nothing that it did is kept.
//
// The function may be called several times, so it must act only through the [Tx]. It holds
// every session up while it runs, so it must not wait, read a file or call the engine.
func (e *Engine) Update(ctx context.Context, run func(tx *Tx) error) error {
	tx := &Tx{drafts: map[string]*submission{}}
	err := e.decide(ctx, func(b *batch) error {
		tx.b, tx.changed = b, false
		for _, sub := range tx.drafts {
			sub.result = result{}
		}
		err := run(tx)
		b.spoiled = err != nil && tx.changed
		return err
	})
	for _, finish := range tx.finishers {
		err = finish(err)
	}
	return err
}

// A Tx is how a feature reads and changes sessions, together with its own records. It is
// valid only during the function that it is passed to.
type Tx struct {
	b       *batch
	changed bool
	// drafts has the messages that were prepared off the loop, for the next call of the function.
	drafts map[string]*submission
	// finishers run off the loop once the transaction is over, and may replace its error.
	finishers []func(error) error
}

// change returns the batch to a method that may change it.
func (tx *Tx) change() *batch {
	tx.changed = true
	return tx.b
}

// Now is the time of the transaction.
func (tx *Tx) Now() time.Time { return tx.b.at }

// Config returns the settings that the transaction goes by.
func (tx *Tx) Config() config.Config { return tx.b.cfg }

// Store reads and writes within the transaction. It does not see what is in [Tx.Changes]. In a fleet, a
// transaction that uses it needs the fleet's lock.
func (tx *Tx) Store() *store.Store {
	tx.b.tx.Lock()
	return tx.change().tx.Store
}

// Changes has all that the commit will write, including that of other callers who share it.
// A feature adds its own records there.
func (tx *Tx) Changes() *store.Changes { return tx.change().changes }

// Record adds an event to the journal, with the transaction's time.
func (tx *Tx) Record(event drover.Event) {
	event.Time = tx.b.at
	tx.Changes().Events = append(tx.Changes().Events, event)
}

// Session returns a session's latest state. Its error is [Elsewhere] if that is another host's.
func (tx *Tx) Session(name string) (session.State, error) {
	state, err := tx.b.session(name)
	return state, problem.Session(name, err)
}

// Live has, by name, the sessions that have open work or a process here, and those that the
// transaction has stepped. The caller must not change the map.
func (tx *Tx) Live() map[string]session.State { return tx.b.table.sessions }

// Account names the account that a session's work counts against.
func (tx *Tx) Account(state session.State) string { return accountOf(tx.b.cfg, state) }

// Masked is [Engine.Masked] for use on the loop.
func (tx *Tx) Masked(message drover.Message) drover.Message { return tx.b.masked(message) }

// Step gives a session an input, such as [session.Stop].
func (tx *Tx) Step(name string, input session.Input) error { return tx.change().stepNamed(name, input) }

// StepAll gives an input to every session with open work, except those of other live hosts.
func (tx *Tx) StepAll(input session.Input) error {
	tx.change().stepAll(input)
	return problem.Store(tx.b.stepHostless(input))
}

// Open makes a session on this host from its first input, without a message.
func (tx *Tx) Open(name, agent, dir string, input session.Input) error {
	switch _, err := tx.b.session(name); {
	case err == nil || IsElsewhere(err):
		return problem.NameTaken(name)
	case !errors.Is(err, store.ErrNotFound):
		return problem.Store(err)
	}
	tx.change().step(session.State{Name: name, Host: tx.b.table.host, Agent: agent, Dir: dir, CreatedAt: tx.b.at}, input)
	return problem.WithName("session", name)
}

// WakeFollowers has the messages that come after one look at it again. A feature calls it when
// [Hooks.Predecessor] would now give another answer.
func (tx *Tx) WakeFollowers(id drover.MessageID) {
	tx.Changes().Awaited = append(tx.Changes().Awaited, id)
	tx.b.noteEnd(id)
}

// SetBusy says whether a feature has some work under way that [Engine.Working] should count.
func (tx *Tx) SetBusy(key string, busy bool) { tx.change().busy[key] = busy }

// draft returns what prepare made for a key. The first time, it returns an error that has
// [Engine.Update] call prepare off the loop, and then run the transaction again.
func (tx *Tx) draft(key string, prepare func(context.Context) (*submission, error)) (*submission, error) {
	if sub := tx.drafts[key]; sub != nil {
		return sub, nil
	}
	e := tx.b.Engine
	return nil, prerequisite(func(ctx context.Context) (release func(), err error) {
		sub, err := prepare(ctx)
		if tx.drafts[key] = sub; err == nil {
			tx.finishers = append(tx.finishers, func(err error) error {
				_, err = e.finish(sub, err)
				return err
			})
		}
		return func() {}, err
	})
}
