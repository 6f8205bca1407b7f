package store

import (
	"context"
	"database/sql"
)

// An attempt is a statement that may write no row, with a fallback for that case. The row counts are
// read only at the end, so that PostgreSQL gets all the statements in one round trip.
type attempt struct {
	result    sql.Result
	otherwise func() error
}

type attempts struct {
	ctx  context.Context
	tx   *sql.Tx
	made []attempt
}

func (a *attempts) try(otherwise func() error, statement string, args ...any) error {
	result, err := a.tx.ExecContext(a.ctx, statement, args...)
	a.made = append(a.made, attempt{result, otherwise})
	return err
}

func (a *attempts) settle() error {
	for i := 0; i < len(a.made); i++ { // What is done otherwise may be another attempt.
		rows, err := a.made[i].result.RowsAffected()
		if err == nil && rows == 0 {
			err = a.made[i].otherwise()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
