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
)

// ErrNotFound means that no row has the key.
var ErrNotFound = errors.New("not found")

// A Store has one writer and a pool of readers, which see only what is committed.
type Store struct {
	writer  *sql.DB
	readers readers
	// fleet is nil on SQLite.
	fleet *Fleet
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
	return errors.Join(s.fleet.close(), s.readers.Close(), s.writer.Close())
}

// Fleet returns what hosts share beyond the records. It is nil on one machine.
func (s *Store) Fleet() *Fleet { return s.fleet }

// A write is the body of a transaction.
type write func(ctx context.Context, tx *sql.Tx) error

// transact is the one way to write. In a fleet it takes a [Tx] of its own.
func (s *Store) transact(ctx context.Context, body write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A commit is short, and watching for its cancellation would cost a goroutine a query.
	ctx = context.WithoutCancel(ctx)
	if s.fleet != nil {
		tx, err := s.fleet.Begin(ctx)
		if err != nil {
			return err
		}
		return tx.commit(&Changes{}, body)
	}
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
	if err := body(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// within is transact for a caller who may have the transaction already. What it writes then
// lasts only if that transaction commits.
func (s *Store) within(ctx context.Context, tx *Tx, body write) error {
	if tx == nil {
		return s.transact(ctx, body)
	}
	tx.written = true
	return body(tx.ctx, tx.tx)
}

// exec runs one statement as a transaction, and counts the rows that it wrote.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (rows int64, err error) {
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		rows, err = rowsAffected(tx.ExecContext(ctx, statement, args...))
		return err
	})
	return rows, err
}
