package store

import (
	"context"
	"database/sql"
)

// readers are a pool, which a context from [Tx.Reading] passes by.
type readers struct{ *sql.DB }

type turnKey struct{}

// Reading returns a context in which the store reads within the transaction, if there is one.
// Otherwise the transaction would look idle, and a dead connection could hold it up without end.
func (t *Tx) Reading(ctx context.Context) context.Context {
	if t == nil {
		return ctx
	}
	return context.WithValue(t.ctx, turnKey{}, t)
}

func (r readers) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if tx, within := ctx.Value(turnKey{}).(*Tx); within {
		rows, err := tx.tx.QueryContext(ctx, query, args...)
		return rows, tx.explain(err)
	}
	return r.DB.QueryContext(ctx, query, args...)
}

// snapshot is for several queries that must agree. In a transaction they do anyway.
func (r readers) snapshot(ctx context.Context) (db querier, release func(), err error) {
	if ctx.Value(turnKey{}) != nil {
		return r, func() {}, nil
	}
	tx, err := r.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	return tx, func() { _ = tx.Rollback() }, err // Nothing was written.
}
