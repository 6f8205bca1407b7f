package store

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestSessionsHaveTheirSettingsWhateverTheDefaults(t *testing.T) {
	t.Parallel()
	for name, address := range map[string]func(*database) string{
		"direct":    func(db *database) string { return db.Address },
		"PgBouncer": func(db *database) string { return db.Bouncer() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t)
			db.Exec(db.name, `ALTER DATABASE `+db.name+` SET synchronous_commit = off;
				ALTER DATABASE `+db.name+` SET default_transaction_isolation = serializable`)
			at := address(db)
			a, b := db.joinAt("a", at), db.joinAt("b", at)
			settings := func(of querier) string {
				return assert.Must(first(collect(t.Context(), of, oneColumn[string], `SELECT concat_ws(', ', current_setting('application_name'),
					current_setting('synchronous_commit'), current_setting('default_transaction_isolation'),
					current_setting('idle_in_transaction_session_timeout'))`)))
			}
			assert.Equal(t, "drover a, on, read committed, 5s", settings(a.writer))
			assert.Equal(t, "drover a, on, read committed, 5s", settings(a.fleet().pulse))
			assert.Equal(t, "drover b, off, read committed, 5s", settings(b.fleet().side))
			importer := postgresPool(patient(a.fleet().config), 1)
			defer importer.Close()
			assert.Equal(t, "drover a, on, read committed, 0", settings(importer))

			ctx, cancel := context.WithCancel(t.Context())
			notice, done := make(chan ChangeNotice, 2), make(chan error)
			go func() { done <- b.fleet().Listen(ctx, func(n ChangeNotice) { notice <- n }) }()
			assert.Equal(t, true, (<-notice).Anything)
			assert.Equal(t, nil, writeSession(t, a, "s", "a"))
			db.Exec(db.name, `NOTIFY `+noticeChannel+`, '{"from":"a"}'`)
			assert.Equal(t, "a", (<-notice).From)
			cancel()
			<-done
			assert.Equal(t, 1, db.Count(db.name, `SELECT count(*) FROM sessions`))
		})
	}
}

func TestAPoolerThatCannotServeIsNamed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	for _, settings := range [][]string{{"pool_mode = transaction"}, {"pool_mode = transaction", "server_round_robin = 1", "min_pool_size = 3"}, {"pool_mode = statement"}} {
		at := db.Bouncer(settings...)
		_, err := db.tryOpen("a", at)
		assert.Equal(t, true, errors.Is(err, ErrSharedSessions))
		assert.Equal(t, true, errors.Is(Database{URL: pgtest.URL(at, db.name)}.Check(t.Context()), ErrSharedSessions))
	}
	assert.Equal(t, 0, db.Count(db.name, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`))

	full := Database{URL: pgtest.URL(db.Bouncer("default_pool_size = 1"), db.name) + "&connect_timeout=3", Lease: time.Hour}
	if err := full.Check(t.Context()); !IsAway(err) || !strings.Contains(err.Error(), "pool is full") {
		t.Errorf("a full pool gives %v", err)
	}
}
