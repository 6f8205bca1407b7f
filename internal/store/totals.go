package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A TotalKey names the budget of a task or of a batch.
type TotalKey struct {
	Scope budget.Scope
	Name  string
}

// Total reads the budget of a task or of a batch. It is zero if there is none.
func (s *Store) Total(ctx context.Context, key TotalKey) (budget.Total, error) {
	total, err := first(collect(ctx, s.readers, wholeRecord[budget.Total], `SELECT record FROM totals WHERE scope = $1 AND name = $2`, string(key.Scope), key.Name))
	if errors.Is(err, ErrNotFound) {
		return total, nil
	}
	return total, err
}

// Total is [Store.Total]. In a fleet it may be out of date, as all that is [Shared] may.
func (t *Tx) Total(key TotalKey) (budget.Total, error) {
	if total, known := t.totals[key]; known {
		return total, nil
	}
	total, err := t.Store.Total(t.ctx, key)
	if total.Name != "" && t.totals != nil {
		t.totals[key] = total
	}
	return total, err
}

// deleteBatchOf removes the budget of a session's batch, if no other session is left in that.
func deleteBatchOf(ctx context.Context, tx *sql.Tx, name string) error {
	states, err := collect(ctx, tx, wholeRecord[session.State], `SELECT record FROM sessions WHERE name = $1`, name)
	if err != nil || len(states) == 0 || states[0].Shares.Batch == "" {
		return err
	}
	batch := states[0].Shares.Batch
	// LIKE only narrows the search.
	others, err := collect(ctx, tx, wholeRecord[session.State], `SELECT record FROM sessions WHERE name <> $1 AND record LIKE $2`, name, `%"batch":"`+batch+`"%`)
	if err != nil || slices.ContainsFunc(others, func(other session.State) bool { return other.Shares.Batch == batch }) {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM totals WHERE scope = 'batch' AND name = $1`, batch)
	return err
}
