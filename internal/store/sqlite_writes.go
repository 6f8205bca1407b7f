package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strconv"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
)

// embedded is the backend of one machine. That is a cluster of one host, which has no name.
type embedded struct{ *Store }

func (embedded) Claim(context.Context, string) (bool, error) { return true, nil }

func (embedded) Release(context.Context, string) error { return nil }

func (embedded) close() error { return nil }

func (embedded) begin(t *Tx) error {
	t.Hosts, t.locked = Hosts{{}}, true
	return nil
}

func (e embedded) commit(t *Tx, changes *Changes, body write) error {
	if err := t.run(body); err != nil {
		return err
	}
	if err := e.writeBudgets(t.ctx, t.tx, changes); err != nil {
		return err
	}
	return t.tx.Commit()
}

func (embedded) settledEvent(context.Context, querier) (int64, error) { return math.MaxInt64, nil }

func (embedded) holdNames(context.Context, *sql.Tx, []string) error { return nil }

func (embedded) tryUpdate(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	return writes(ctx, tx, statement, args...)
}

func (embedded) mustWrite(ctx context.Context, tx *sql.Tx, complaint, statement string, args ...any) error {
	written, err := writes(ctx, tx, statement, args...)
	if err == nil && !written {
		return errors.New(complaint)
	}
	return err
}

func (embedded) writeBudgets(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for key, spent := range changes.Days {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO account_days (day, account, record) VALUES ($1, $2, $3)
			ON CONFLICT (day, account) DO UPDATE SET record = excluded.record`, key.Day, key.Account, jsonOf(&spent))
		if err != nil {
			return err
		}
	}
	for key, total := range changes.Totals {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO totals (scope, name, record) VALUES ($1, $2, $3)
			ON CONFLICT (scope, name) DO UPDATE SET record = excluded.record`, string(key.Scope), key.Name, jsonOf(&total))
		if err != nil {
			return err
		}
	}
	return nil
}

func (embedded) writeEvents(ctx context.Context, tx *sql.Tx, events []drover.Event) error {
	if len(events) == 0 {
		return nil
	}
	seq, err := first(collect(ctx, tx, oneColumn[int64], `SELECT `+lastEvent))
	if err != nil {
		return err
	}
	heads := trailHeads{}
	for _, event := range events {
		seq++
		_, err := tx.ExecContext(ctx, `INSERT INTO events (seq, session, message, record) VALUES ($1, $2, $3, $4)`,
			seq, event.Session, string(event.Message), jsonOf(&event))
		if event.Cursor = drover.Cursor(strconv.FormatInt(seq, 10)); err == nil && audit.Keeps(event) {
			err = heads.extend(ctx, tx, event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
