package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/drover-sh/drover/internal/rules/budget"
)

// writeBudgets adds what a transaction has spent to what other hosts have meanwhile. It then checks that their
// spending would have changed none of its decisions, so hosts get in each other's way only at a limit.
func (f *Fleet) writeBudgets(ctx context.Context, tx *sql.Tx, changes *Changes) (err error) {
	// All take the rows in one order.
	for _, key := range keysOf(changes.Days, changes.DaysSeen, func(a, b AccountDay) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Account, b.Account)) }) {
		err = errors.Join(err, f.chargeDay(ctx, tx, key, changes))
	}
	for _, key := range keysOf(changes.Totals, changes.TotalsSeen, func(a, b TotalKey) int { return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name)) }) {
		err = errors.Join(err, chargeTotal(ctx, tx, key, changes))
	}
	return err
}

func keysOf[K comparable, A, B any](a map[K]A, b map[K]B, compare func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}

const addToDay = ` DO UPDATE SET record = spend_plus(days.record::jsonb, excluded.record::jsonb)::text`

func (f *Fleet) chargeDay(ctx context.Context, tx *sql.Tx, key AccountDay, changes *Changes) (err error) {
	seen := changes.DaysSeen[key]
	after, spends := changes.Days[key]
	switch added := jsonOf(new(after.Minus(seen.Spent))); {
	case !spends:
		after = seen.Spent
	case seen.Limit.IsZero():
		// Without a budget, hosts have no reason to wait for one row.
		f.unsettled.Store(true)
		_, err = tx.ExecContext(ctx, `INSERT INTO host_days AS days (host, day, account, record) VALUES ($1, $2, $3, $4)
			ON CONFLICT (host, day, account)`+addToDay, f.Host, key.Day, key.Account, added)
	default:
		_, err = tx.ExecContext(ctx, `INSERT INTO account_days AS days (day, account, record) VALUES ($1, $2, $3)
			ON CONFLICT (day, account)`+addToDay, key.Day, key.Account, added)
	}
	if ceiling := budget.Ceiling(seen.Limit, seen.Spent, after); err == nil && !ceiling.IsZero() {
		err = expect(ctx, tx, codeStale, "a daily budget has run out",
			`NOT spend_reaches((SELECT spend_sum(record::jsonb) FROM `+everyDay+` WHERE day = $1 AND account = $2), $3::text::jsonb)`, key.Day, key.Account, jsonOf(&ceiling))
	}
	return err
}

// SettleDays moves what this host has spent to the days' own rows, so that nobody has many rows to add up.
func (f *Fleet) SettleDays(ctx context.Context) error {
	if !f.unsettled.Swap(false) {
		return nil
	}
	_, err := f.side.ExecContext(ctx, `WITH moved AS (DELETE FROM host_days WHERE host = $1 RETURNING day, account, record)
		INSERT INTO account_days AS days (day, account, record) SELECT * FROM moved ORDER BY day, account ON CONFLICT (day, account)`+addToDay, f.Host)
	return err
}

func chargeTotal(ctx context.Context, tx *sql.Tx, key TotalKey, changes *Changes) error {
	seen := changes.TotalsSeen[key]
	after, changed := changes.Totals[key]
	if seen.Name == "" {
		if !changed {
			return nil
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO totals (scope, name, record) VALUES ($1, $2, $3)`, string(key.Scope), key.Name, jsonOf(&after))
		return err
	}
	const unchanged = `scope = $1 AND name = $2 AND record::jsonb -> 'limit' = $3::text::jsonb`
	if !changed {
		after = seen
	} else if !reflect.DeepEqual(seen, after) {
		_, err := tx.ExecContext(ctx, `WITH charged AS (UPDATE totals SET record = (record::jsonb || jsonb_build_object(
				'limit', $4::text::jsonb, 'spent', spend_plus(record::jsonb -> 'spent', $5::text::jsonb)))::text WHERE `+unchanged+` RETURNING 1)
			SELECT expect(count(*) = 1, $6, 'a budget has changed') FROM charged`,
			string(key.Scope), key.Name, jsonOf(&seen.Limit), jsonOf(&after.Limit), jsonOf(new(after.Spent.Minus(seen.Spent))), string(codeStale))
		if err != nil {
			return err
		}
	}
	// Less is spent than was seen if the budget has been pruned, and made again under its name.
	return expect(ctx, tx, codeStale, "a budget has changed or run out",
		`(SELECT NOT spend_reaches(record::jsonb -> 'spent', $4::text::jsonb)
			AND NOT jsonb_path_exists(spend_plus(record::jsonb -> 'spent', $5::text::jsonb), '$.** ? (@ < 0)') FROM totals WHERE `+unchanged+`)`,
		string(key.Scope), key.Name, jsonOf(&after.Limit), jsonOf(new(budget.Ceiling(after.Limit, seen.Spent, after.Spent))), jsonOf(new(budget.Spend{}.Minus(after.Spent))))
}
