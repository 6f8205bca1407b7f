package store

import (
	"context"
	"database/sql"

	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// Issue reads one issue by its key. It returns the zero state for one that was never taken.
func (s *Store) Issue(ctx context.Context, key string) (issuerules.State, error) {
	return orZero(first(collect(ctx, s.readers, issueColumns, `SELECT record, host FROM issues WHERE name = $1`, key)))
}

// OpenIssues reads the issues for which some host has something to do.
func (s *Store) OpenIssues(ctx context.Context) ([]issuerules.State, error) {
	return collect(ctx, s.readers, issueColumns, `SELECT record, host FROM issues WHERE open ORDER BY name`)
}

func issueColumns(state *issuerules.State) []any { return []any{jsonOf(state), &state.Host} }

func writeIssues(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for key, state := range changes.Issues {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO issues (name, open, record, host) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET open = excluded.open, record = excluded.record, host = excluded.host`,
			key, state.Open(), jsonOf(&state), state.Host)
		if err != nil {
			return err
		}
	}
	return nil
}
