package store

import (
	"context"
	"errors"
	"fmt"
)

const (
	incrementalVacuum = 2
	// pagesPerStep is what one transaction gives back: 1 MiB of small pages.
	pagesPerStep = 1024
)

// ErrNeedsRewrite means that a store can shrink only by [Store.Rewrite].
var ErrNeedsRewrite = errors.New("the store can shrink only by being rewritten")

func (s embedded) Size(ctx context.Context) (int64, error) {
	return first(collect(ctx, s.readers, oneColumn[int64], `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`))
}

// Shrink works in steps, between which others commit.
func (s embedded) Shrink(ctx context.Context) error {
	var mode, free int
	err := s.writer.QueryRowContext(ctx, `SELECT auto_vacuum, freelist_count FROM pragma_auto_vacuum, pragma_freelist_count`).Scan(&mode, &free)
	if err != nil || free == 0 {
		return err
	}
	if mode != incrementalVacuum {
		return ErrNeedsRewrite
	}
	for ; free > 0; free -= pagesPerStep {
		// The statement frees one page for each row that is read.
		_, err := collect(ctx, s.writer, func(*struct{}) []any { return nil }, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pagesPerStep))
		if err != nil {
			return err
		}
	}
	return s.foldLog(ctx)
}

// Rewrite lets a store shrink in steps from then on. It holds every commit up
// meanwhile, and needs room for two copies.
func (s *Store) Rewrite(ctx context.Context) error {
	if _, err := s.writer.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`); err != nil {
		return err
	}
	return s.foldLog(ctx)
}

// foldLog moves the write-ahead log into the database and truncates it. It does not wait for a long
// read, such as a backup's; a later checkpoint then does the work.
func (s *Store) foldLog(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, foldErr := conn.ExecContext(ctx, `PRAGMA busy_timeout = 20; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA busy_timeout = %d`, busyTimeoutMs))
	return errors.Join(foldErr, err)
}
