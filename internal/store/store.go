// Package store keeps sessions, messages and events, in SQLite for one machine or in
// PostgreSQL for a fleet. Only sqlite*.go, postgres*.go and fleet*.go know which:
// every other query is one that both accept. A limit is written "$1 + 0", since
// SQLite plans a query anew whenever a bare one is bound.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/drover-sh/drover"
)

// ErrNotFound means that no row has the key.
var ErrNotFound = errors.New("not found")

// A Store has one writer and a pool of readers, which see only what is committed.
type Store struct {
	backend
	writer *sql.DB
	pool   pool
	// Every query goes to readers, and every write through transact. In the Store of a [Tx],
	// both stay within that transaction.
	readers  readers
	transact func(ctx context.Context, body write) error
}

// A backend is what differs between SQLite and PostgreSQL once they are open.
type backend interface {
	// Claim reports whether this host is the one to do a duty. It then keeps the duty until
	// it leaves or calls Release.
	Claim(ctx context.Context, duty string) (bool, error)
	// Release lets another host claim a duty, if this one has it.
	Release(ctx context.Context, duty string) error
	// Size is that of the database in bytes, with its free pages.
	Size(ctx context.Context) (int64, error)
	// Shrink gives the free pages back to the disk.
	Shrink(ctx context.Context) error

	begin(t *Tx) error
	commit(t *Tx, changes *Changes, body write) error
	close() error

	// settledEvent returns a number up to which no further event will appear.
	settledEvent(ctx context.Context, db querier) (int64, error)
	// holdNames keeps other hosts' commits to some sessions out until the transaction ends.
	holdNames(ctx context.Context, tx *sql.Tx, names []string) error
	// tryUpdate may run a statement that is cheaper than the usual one, and reports whether that wrote a row.
	tryUpdate(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error)
	// mustWrite fails the transaction with a complaint if a statement writes no row.
	mustWrite(ctx context.Context, tx *sql.Tx, complaint, statement string, args ...any) error
	// writeEvents numbers the events, and extends the trails.
	writeEvents(ctx context.Context, tx *sql.Tx, events []drover.Event) error
}

type readers interface {
	querier
	// snapshot is for several queries that must agree with each other.
	snapshot(ctx context.Context) (db querier, release func(), err error)
}

type pool struct{ *sql.DB }

func (p pool) snapshot(ctx context.Context) (db querier, release func(), err error) {
	tx, err := p.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	return tx, func() { _ = tx.Rollback() }, err // Nothing was written.
}

// newStore leaves the backend to its caller.
func newStore(writer, readers *sql.DB) *Store {
	s := &Store{writer: writer, pool: pool{readers}, readers: pool{readers}}
	s.transact = s.transactAlone
	return s
}

func poolOf(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// Close closes the writer last, since SQLite's last connection folds the log into
// the database.
func (s *Store) Close() error {
	return errors.Join(s.close(), s.pool.Close(), s.writer.Close())
}

// exec runs one statement as a transaction, and counts the rows that it wrote.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (rows int64, err error) {
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		rows, err = rowsAffected(tx.ExecContext(ctx, statement, args...))
		return err
	})
	return rows, err
}
