package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Copy writes one snapshot of the database at path to a new file, while a daemon
// may be writing. The copy says that it is one, however it is put back: see
// [Store.CopiedAt].
func Copy(ctx context.Context, path, to string, now time.Time) error {
	if err := os.WriteFile(to, nil, 0o600); err != nil {
		return err
	}
	if err := execOn(ctx, path, "mode=ro", `VACUUM INTO $1`, to); err != nil {
		return err
	}
	return execOn(ctx, to, "mode=rw", `INSERT INTO settings (name, record) VALUES ('copied', $1) ON CONFLICT DO NOTHING`, jsonOf(&now))
}

func execOn(ctx context.Context, path, options, query string, args ...any) error {
	db, err := openPlain(path, options)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, query, args...)
	return errors.Join(err, db.Close())
}

// CheckCopy reads all of a database that nobody has open, and says what is wrong with it.
func CheckCopy(ctx context.Context, path string) error {
	db, err := openPlain(path, "mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	verdict, err := first(collect(ctx, db, oneColumn[string], `PRAGMA integrity_check(1)`))
	if err != nil {
		return err
	} else if verdict != "ok" {
		return fmt.Errorf("the store is damaged (%s)", strings.Join(strings.Fields(verdict), " "))
	}
	version, err := newStore(nil, db).schemaVersion(ctx)
	if err == nil && version > latestVersion() {
		return ErrNewerStore
	}
	return err
}

// Files names all that make up the database at path, with that one first.
func Files(path string) []string { return []string{path, path + "-wal", path + "-shm"} }
