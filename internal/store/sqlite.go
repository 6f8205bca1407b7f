package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"syscall"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const (
	maxReaders    = 4
	busyTimeoutMs = 5000
)

// Open creates or migrates the database at path. The caller must be the only
// process that has it open.
func Open(ctx context.Context, path string) (*Store, error) {
	// A commit need not wait for the file's times. Where there is no such call, it stays with fsync.
	_, _ = sqlite.Fdatasync(true)
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		// A commit writes a few dozen bytes to each of many pages, so small ones are quicker.
		// Incremental vacuuming lets pruning shrink the file in steps.
		if err := execOn(ctx, path, "mode=rw", `PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL`); err != nil {
			return nil, err
		}
	}

	s := newStore(
		// synchronous=FULL syncs the log at each commit, so that an acknowledgement
		// outlives a power cut. On macOS only fullfsync makes a sync do that.
		openPool(path, 1, "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
			"&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=wal_autocheckpoint(1000)&_pragma=journal_size_limit(16777216)&_pragma=cache_size(-1000)"),
		// A reader's cache is void after each commit, so a large one would only hold memory.
		openPool(path, maxReaders, "mode=ro&_pragma=cache_size(-256)"),
	)
	s.backend = embedded{s}
	s.pool.SetConnMaxIdleTime(time.Minute) // Each reader holds the schema and its statements.
	if err := s.migrate(ctx, path, migrations(forSQLite)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openPool(path string, size int, options string) *sql.DB {
	return poolOf(connector{address(path, options)}, size)
}

func address(path, options string) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", busyTimeoutMs, options)}).String()
}

// openPlain opens a database for slow statements, which must stop when their context ends.
func openPlain(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite", address(path, options))
}

// IsFull reports whether an error means that the disk has no room.
func IsFull(err error) bool {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteErr.Code() == sqlitelib.SQLITE_FULL || sqliteErr.Code() == sqlitelib.SQLITE_IOERR_SHMSIZE
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
