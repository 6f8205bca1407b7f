// Package store keeps sessions, messages and events. Only this file, migrate.go
// and sqlite_*.go know that the database is SQLite: every other query is one that
// PostgreSQL accepts too.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"syscall"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

// ErrNotFound means that no row has the key.
var ErrNotFound = errors.New("not found")

const (
	maxReaders    = 4
	busyTimeoutMs = 5000
)

// A Store has one writer and a pool of readers, which see only what is committed.
type Store struct {
	writer  *sql.DB
	readers *sql.DB
}

// Open creates or migrates the database at path. The caller must be the only
// process that has it open.
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	// This lets pruning shrink the file in steps. Setting it again would cost a commit.
	var ifNew string
	if info.Size() == 0 {
		ifNew = "_pragma=auto_vacuum(incremental)&"
	}

	s := &Store{}
	if s.readers, err = openPool(path, maxReaders, "mode=ro"); err != nil {
		return nil, err
	}
	// synchronous=FULL syncs the log at each commit, so that an acknowledgement
	// outlives a power cut. On macOS only fullfsync makes a sync do that.
	s.writer, err = openPool(path, 1, ifNew+"_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=journal_size_limit(16777216)")
	if err != nil {
		return nil, errors.Join(err, s.readers.Close())
	}
	if err := s.migrate(ctx, path, migrations()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openPool(path string, size int, options string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", busyTimeoutMs, options)}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

// Close closes the writer last, since the last connection folds the log into
// the database.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }

// IsFull reports whether an error means that the disk has no room.
func IsFull(err error) bool {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteErr.Code() == sqlitelib.SQLITE_FULL || sqliteErr.Code() == sqlitelib.SQLITE_IOERR_SHMSIZE
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
