package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"sync"
)

// A record scans and writes a JSON column.
type record[T any] struct{ value *T }

func jsonOf[T any](value *T) record[T] { return record[T]{value} }

func (r record[T]) Scan(column any) error {
	switch data := column.(type) {
	case string:
		return json.Unmarshal([]byte(data), r.value)
	case []byte:
		return json.Unmarshal(data, r.value)
	}
	return fmt.Errorf("a record column holds %T", column)
}

func (r record[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(r.value)
	return string(data), err
}

// once returns a value that is encoded only the first time that a statement takes it.
func (r record[T]) once() driver.Valuer { return valuer(sync.OnceValues(r.Value)) }

type valuer func() (driver.Value, error)

func (v valuer) Value() (driver.Value, error) { return v() }

// writes runs a statement, and reports whether it wrote any row.
func writes(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	rows, err := rowsAffected(tx.ExecContext(ctx, statement, args...))
	return rows > 0, err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect runs a query and scans each row into the fields that columns picks.
func collect[T any](ctx context.Context, db querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(columns(&value)...); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

func wholeRecord[T any](value *T) []any { return []any{jsonOf(value)} }

func oneColumn[T any](value *T) []any { return []any{value} }

// first takes the results of a query for one row.
func first[T any](values []T, err error) (T, error) {
	if err == nil && len(values) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		var none T
		return none, err
	}
	return values[0], nil
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
