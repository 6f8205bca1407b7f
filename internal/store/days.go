package store

import (
	"context"
	"database/sql"

	"github.com/drover-sh/drover/internal/rules/budget"
)

// An AccountDay is the key of a daily total. Day is such as "2027-01-05".
type AccountDay struct{ Account, Day string }

// SpentSince reads the totals of a day and of all later ones.
func (s *Store) SpentSince(ctx context.Context, day string) (map[AccountDay]budget.Spend, error) {
	type row struct {
		key   AccountDay
		spent budget.Spend
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{&r.key.Account, &r.key.Day, jsonOf(&r.spent)} },
		`SELECT account, day, record FROM account_days WHERE day >= $1`, day)
	totals := make(map[AccountDay]budget.Spend, len(rows))
	for _, r := range rows {
		totals[r.key] = r.spent
	}
	return totals, err
}

func writeDays(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for key, spent := range changes.Days {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO account_days (day, account, record) VALUES ($1, $2, $3)
			ON CONFLICT (day, account) DO UPDATE SET record = excluded.record`, key.Day, key.Account, jsonOf(&spent))
		if err != nil {
			return err
		}
	}
	return nil
}
