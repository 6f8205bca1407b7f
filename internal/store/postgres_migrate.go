package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

// migrationLock is "drover" in ASCII.
const migrationLock = 0x64726f766572

var (
	// ErrOlderHosts means that the schema must change under hosts that still use it.
	ErrOlderHosts = errors.New("the database needs a migration, and hosts of an older version are up")
	// ErrForeignDatabase means that it cannot be drover's.
	ErrForeignDatabase = errors.New("the database is not one for drover")
)

// migrate brings drover's and River's tables up to date, one host at a time.
func (f *Fleet) migrate(ctx context.Context, files fs.FS) error {
	db := postgresPool(patient(f.config), 3) // The lock ends with its connections.
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files)
	if err != nil {
		return err
	}
	jobs, err := rivermigrate.New(riverdatabasesql.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	latest := sources[len(sources)-1].Version
	// A host that froze with the lock would keep all others out, so a plain join does without it.
	if current, err := checkSchema(ctx, db, latest); err == nil && current == latest {
		if theirs, err := jobs.Validate(ctx, nil); err != nil || theirs.OK {
			return err
		}
	} else if IsAway(err) {
		return err
	}

	lock, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := lock.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, int64(migrationLock)); err != nil {
		return err
	}
	if _, err := checkSchema(ctx, lock, latest); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// checkSchema returns its version, or refuses a database before anything in it is changed.
func checkSchema(ctx context.Context, db querier, latest int64) (current int64, err error) {
	type facts struct {
		encoding                           string
		versioned, journal, hosts, clashes bool
	}
	has, err := first(collect(ctx, db, func(f *facts) []any { return []any{&f.encoding, &f.versioned, &f.journal, &f.hosts, &f.clashes} },
		`SELECT current_setting('server_encoding'), to_regclass('goose_db_version') IS NOT NULL, to_regclass('journal') IS NOT NULL,
			to_regclass('hosts') IS NOT NULL, coalesce(to_regclass('sessions'), to_regclass('messages'), to_regclass('events'), to_regclass('hosts')) IS NOT NULL`))
	if err == nil && has.versioned {
		current, err = first(collect(ctx, db, oneColumn[int64], `SELECT coalesce(max(version_id), 0) FROM goose_db_version`))
	}
	switch {
	case err != nil:
		return current, err
	case has.encoding != "UTF8":
		return current, fmt.Errorf("%w, since its encoding is %s and not UTF8", ErrForeignDatabase, has.encoding)
	case !has.journal && (current > 0 || has.clashes):
		return current, fmt.Errorf("%w, since it has another program's tables", ErrForeignDatabase)
	case current > latest:
		return current, errNewer(current, latest)
	case current == latest || !has.hosts:
		return current, nil
	}
	up, err := collect(ctx, db, oneColumn[string], `SELECT name FROM hosts WHERE NOT away AND lease_until > `+nowMicro+` ORDER BY name`)
	if len(up) > 0 {
		return current, fmt.Errorf("%w (%s)", ErrOlderHosts, strings.Join(up, ", "))
	}
	return current, err
}
