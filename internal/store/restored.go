package store

import (
	"context"
	"database/sql"
	"time"
)

// CopiedAt says when a store was backed up, if it is a backup that no daemon has
// taken over yet. Any other gives [ErrNotFound].
func (s *Store) CopiedAt(ctx context.Context) (time.Time, error) {
	return first(collect(ctx, s.readers, wholeRecord[time.Time], `SELECT record FROM settings WHERE name = 'copied'`))
}

// SkipCursors numbers a restored backup's next events from the clock's microseconds. That puts them past
// any cursor that a client got from the original store.
func (s *Store) SkipCursors(ctx context.Context, now time.Time) error {
	_, err := s.exec(ctx, `UPDATE journal SET last_seq = $1 WHERE last_seq < $1`, now.UnixMicro())
	return err
}

// TakeOver turns a restored backup into a normal store. It drops waiting notifications and chat posts,
// since the original may have sent them.
func (s *Store) TakeOver(ctx context.Context, now time.Time) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE outbox SET state = 'failed', next_try = NULL, ended_at = $1, error = $2 WHERE state = 'pending'`,
			now.UnixMicro(), "the store was restored from a backup, and this may have been sent since")
		if err != nil {
			return err
		}
		return execEach(ctx, tx, []string{
			// Channels are then watched from now on, so that no old chat message is run again.
			`DELETE FROM chat_channels`,
			`DELETE FROM chat_posts`,
			`DELETE FROM settings WHERE name = 'copied'`,
		})
	})
}
