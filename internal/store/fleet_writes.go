package store

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
)

// settledEvent may wait for a host that has stalled, so it leaves the other connections to other readers.
func (f *Fleet) settledEvent(ctx context.Context, db querier) (int64, error) {
	if err := f.settling.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer f.settling.Release(1)
	return first(collect(ctx, db, oneColumn[int64], `SELECT settled_event()`))
}

// tryUpdate has nothing to gain, since PostgreSQL leaves an index alone if its columns keep their values.
func (*Fleet) tryUpdate(context.Context, *sql.Tx, string, ...any) (bool, error) { return false, nil }

func (*Fleet) mustWrite(ctx context.Context, tx *sql.Tx, complaint, statement string, args ...any) error {
	_, err := tx.ExecContext(ctx, `WITH written AS (`+statement+` RETURNING 1)
		SELECT expect(count(*) > 0, '`+string(codeRefused)+`', `+"$"+strconv.Itoa(len(args)+1)+`) FROM written`, append(args, complaint)...)
	return err
}

func (*Fleet) writeEvents(ctx context.Context, tx *sql.Tx, events []drover.Event) (err error) {
	for _, event := range events {
		var draft audit.Draft
		if audit.Keeps(event) {
			if draft, err = audit.DraftOf(event); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `SELECT append_event($1, $2, $3, $4, $5)`, event.Session, string(event.Message), jsonOf(&event), draft.Covered, draft.Line)
		if err != nil {
			return err
		}
	}
	return nil
}
