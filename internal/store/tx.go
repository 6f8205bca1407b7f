package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

var (
	// ErrStale means that another host has changed what a transaction went by. It must be run again.
	ErrStale = errors.New("another host's commit came first")
	// ErrNeedsLock means that a transaction must be run again, with the fleet's lock.
	ErrNeedsLock = errors.New("the transaction needs the fleet's lock")
)

// A Tx is one transaction. It ends in [Store.Commit] or [Tx.Rollback]. The database's own transaction
// begins only with the first write.
//
// In a fleet, a host's steps of its own sessions wait for no other host. They go by a copy of what is
// [Shared], which their commit checks. Any other decision needs the fleet's lock, and so sees all such
// decisions before it. On one machine, every transaction counts as having the lock.
type Tx struct {
	// Store reads and writes within the transaction.
	Store *Store
	Shared

	ctx context.Context
	// end releases what the backend took when the transaction began.
	end func()
	// tx is nil until the database's own transaction has begun.
	tx *sql.Tx
	// written is set once Store has written something.
	written bool
	// wantsLock is set once a transaction without the lock is known to need it.
	locked, wantsLock bool
}

// A write is the body of a transaction.
type write func(ctx context.Context, tx *sql.Tx) error

// Begin starts a transaction. With locked, it waits for the fleet's lock.
func (s *Store) Begin(ctx context.Context, locked bool) (*Tx, error) {
	// A transaction is short, and watching for its cancellation would cost a goroutine for each query.
	t := &Tx{Store: new(*s), ctx: context.WithoutCancel(ctx), end: func() {}, locked: locked}
	t.Store.readers, t.Store.transact = t, t.write
	if err := s.begin(t); err != nil {
		err = t.explain(err)
		t.Rollback()
		return nil, err
	}
	return t, nil
}

// Lock reports whether the transaction has the fleet's lock. If it has not, it can now end only in [ErrNeedsLock].
func (t *Tx) Lock() bool {
	t.wantsLock = !t.locked
	return t.locked
}

// WantsLock reports whether [Tx.Lock] has returned false.
func (t *Tx) WantsLock() bool { return t.wantsLock }

// Rollback ends a transaction with nothing written. It does nothing to one that has ended.
func (t *Tx) Rollback() {
	if t.tx != nil {
		_ = t.tx.Rollback() // A connection that fails at it is closed, which does as well.
	}
	t.end()
	t.end = func() {}
}

// transactAlone runs a write in a transaction of its own.
func (s *Store) transactAlone(ctx context.Context, body write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t, err := s.Begin(ctx, true)
	if err != nil {
		return err
	}
	defer t.Rollback()
	return s.commit(t, &Changes{}, body)
}

func (t *Tx) write(_ context.Context, body write) error {
	if !t.Lock() {
		return ErrNeedsLock
	}
	t.written = true
	return t.run(body)
}

func (t *Tx) run(body write) (err error) {
	if t.tx == nil {
		if t.tx, err = t.Store.writer.BeginTx(t.ctx, nil); err != nil {
			return err
		}
	}
	return body(t.ctx, t.tx)
}

// QueryContext goes by the transaction's context and not the caller's. A caller who hangs
// up would otherwise end the transaction for all who share it.
func (t *Tx) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	if t.tx == nil {
		return t.Store.pool.QueryContext(t.ctx, query, args...)
	}
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	return rows, t.explain(err)
}

func (t *Tx) snapshot(context.Context) (db querier, release func(), err error) {
	if t.tx == nil {
		return t.Store.pool.snapshot(t.ctx)
	}
	return t, func() {}, nil
}

// explain reports a transaction that has timed out as [ErrAway].
func (t *Tx) explain(err error) error {
	if err != nil && t.ctx.Err() != nil && !IsAway(err) {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	return err
}
