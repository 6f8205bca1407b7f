package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrNotEmpty means that a database has records or hosts already.
var ErrNotEmpty = errors.New("the database is not empty")

// importedTables have every row of one machine, and come after those that they refer to.
var importedTables = []string{
	"sessions", "messages", "contents", "attachments", "holds", "settings", "events", "journal", "approvals", "account_days", "tokens",
	"trail", "reviews", "review_spends", "totals", "tasks", "schedules", "schedule_requests", "outbox",
	"chat_channels", "chat_places", "chat_receipts", "chat_posts", "chat_asks", "marks", "plan_windows", "dismissals", "pruned_ids",
	"issues",
}

// Import copies a store that no daemon serves into an empty database, wholly or not at
// all. Its sessions and reviews become this host's, whose lease is over until it joins. keys
// has PEM by purpose. It returns how many rows each table got.
func (f *Fleet) Import(ctx context.Context, from *Store, keys map[string][]byte, profile Profile) (map[string]int64, error) {
	conn, err := pgx.ConnectConfig(ctx, patient(f.config))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, committing := map[string]int64{}, false
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := claimEmpty(ctx, tx); err != nil {
			return err
		}
		for _, table := range importedTables {
			if rows[table], err = f.copyTable(ctx, from, tx, table); err != nil {
				return fmt.Errorf("copy %s: %w", table, err)
			}
		}
		followers, err := from.OpenFollowers(ctx)
		if err != nil {
			return err
		}
		rest := &pgx.Batch{}
		for _, message := range followers {
			if message.Awaits {
				rest.Queue(`INSERT INTO followers (message, session) VALUES ($1, $2) ON CONFLICT DO NOTHING`, string(message.After), message.Session)
			}
		}
		for purpose, pem := range keys {
			rest.Queue(`INSERT INTO signing_keys (purpose, pem) VALUES ($1, $2)`, purpose, string(pem))
		}
		rest.Queue(`SELECT setval('event_numbers', ` + lastEvent + `)`)
		rest.Queue(`INSERT INTO hosts (name, fence, instance, away, draining, retired, seen_at, lease_until, turn, load, record)
			VALUES ($1, 0, '', false, false, false, `+nowMicro+`, 0, 0, '{}', $2)`, f.Host, jsonOf(&profile))
		err = tx.SendBatch(ctx, rest).Close()
		committing = err == nil
		return err
	})
	if err != nil && committing {
		return nil, ErrInDoubt
	}
	return rows, err
}

// claimEmpty keeps hosts from joining until the transaction ends.
func claimEmpty(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, takeLock); err != nil {
		return err
	}
	var used bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM hosts)`).Scan(&used); err != nil {
		return err
	} else if used {
		return ErrNotEmpty // Nothing else is written before a host is.
	}
	_, err := tx.Exec(ctx, `DELETE FROM journal; DELETE FROM signing_keys`)
	return err
}

func (f *Fleet) copyTable(ctx context.Context, from *Store, to pgx.Tx, table string) (int64, error) {
	rows, err := from.readers.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	names, values, targets := make([]string, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, column := range types {
		names[i], targets[i] = column.Name(), &values[i]
	}
	return to.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(targets...)
		for i, column := range types {
			if values[i] = forColumn(column.DatabaseTypeName(), values[i]); names[i] == "host" {
				values[i] = f.Host
			}
		}
		return values, err
	}))
}

// forColumn converts one of SQLite's values, whose types are looser than their column's.
func forColumn(declared string, value any) any {
	switch value := value.(type) {
	case int64:
		if declared == "BOOLEAN" {
			return value != 0
		}
	case string:
		return asText(value)
	case []byte:
		if value == nil {
			return []byte{}
		}
	}
	return value
}
