package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
)

// migrate brings the schema up to date. It looks through a reader first, so
// that a store which it refuses stays untouched.
func (s *Store) migrate(ctx context.Context, path string, files fs.FS) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.writer, files)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	latest := sources[len(sources)-1].Version
	current, err := s.schemaVersion(ctx)
	switch {
	case err != nil:
		return err
	case current == latest:
		return nil
	case current > latest:
		return errNewer(current, latest)
	case current > 0:
		if err := s.backUp(ctx, fmt.Sprintf("%s.v%d.bak", path, current)); err != nil {
			return fmt.Errorf("back up before migrating: %w", err)
		}
	}
	_, err = provider.Up(ctx)
	return err
}

func (s *Store) schemaVersion(ctx context.Context) (int64, error) {
	var tables, version int64
	err := s.pool.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'goose_db_version'`).Scan(&tables)
	if err != nil || tables == 0 {
		return 0, err
	}
	err = s.pool.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version)
	return version, err
}

// backUp gives the copy its name only once it is whole and on disk.
func (s *Store) backUp(ctx context.Context, path string) error {
	partial, err := os.OpenFile(path+".partial", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = s.writer.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), path)
}
