package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

type database struct {
	*pgtest.Server
	t    *testing.T
	name string
}

func newDatabase(t *testing.T) *database {
	server := pgtest.Start(t)
	return &database{server, t, server.NewDatabase()}
}

func (d *database) tryOpen(host, address string) (*Store, error) {
	f, err := OpenPostgres(d.t.Context(), Database{URL: pgtest.URL(address, d.name), Host: host, Lease: time.Hour})
	if err != nil {
		return nil, err
	}
	return f.Store, nil
}

func (s *Store) fleet() *Fleet {
	f, _ := s.backend.(*Fleet)
	return f
}

func (d *database) open(host, address string) *Store {
	s := assert.Must(d.tryOpen(host, address))
	d.t.Cleanup(func() { s.Close() })
	return s
}

func (d *database) join(host string) *Store { return d.joinAt(host, d.Address) }

func (d *database) joinAt(host, address string) *Store {
	s := d.open(host, address)
	assert.Equal(d.t, nil, s.fleet().Join(d.t.Context(), "folder of "+host, Profile{}))
	return s
}

func (d *database) lapse(host string) {
	d.Exec(d.name, fmt.Sprintf(`UPDATE hosts SET lease_until = 0 WHERE name = '%s'`, host))
}

func writeSession(t *testing.T, s *Store, name, host string) error {
	changes := NewChanges(now)
	changes.Sessions[name] = session.State{Name: name, Host: host}
	return s.Commit(t.Context(), changes)
}

func TestOnlyAHostsLatestTermWritesAndOnlyWhileItsLeaseLasts(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	fenced := func(s *Store) {
		t.Helper()
		_, renewErr := s.fleet().Renew(t.Context(), Profile{})
		assert.Equal(t, true, errors.Is(renewErr, ErrFenced))
		assert.Equal(t, true, errors.Is(writeSession(t, s, "stale", "a"), ErrFenced))
		<-s.fleet().Severed()
		assert.Equal(t, true, IsAway(s.HurryDeliveries(t.Context(), "phone")))
	}
	first, second := db.join("a"), db.join("a")
	fenced(first)

	twin := db.open("a", db.Address)
	assert.Equal(t, true, errors.Is(twin.fleet().Join(t.Context(), "another folder", Profile{}), ErrNameInUse))
	tx := assert.Must(second.Begin(t.Context(), true))
	db.lapse("a")
	changes := NewChanges(now)
	changes.Tx, changes.Sessions["stale"] = tx, session.State{Name: "stale"}
	assert.Equal(t, true, errors.Is(second.Commit(t.Context(), changes), ErrFenced))

	assert.Equal(t, nil, twin.fleet().Join(t.Context(), "another folder", Profile{}))
	db.lapse("a")
	fenced(twin)
	assert.Equal(t, 0, db.Count(db.name, `SELECT count(*) FROM sessions`))
}

func TestNoHostWritesWhatAnotherLiveOneOwns(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	a, b := db.join("a"), db.join("b")
	commit(t, a, func(c *Changes) {
		c.Sessions["s"], c.Reviews["rv-1"] = session.State{Name: "s", Host: "a"}, reviewrules.State{ID: "rv-1", Host: "a"}
	})
	assert.Equal(t, "s belongs to another host", fmt.Sprint(writeSession(t, b, "s", "b")))
	assert.Equal(t, "rv-1 belongs to another host", fmt.Sprint(b.Commit(t.Context(), &Changes{Reviews: map[drover.ReviewID]reviewrules.State{"rv-1": {}}})))

	assert.Equal(t, true, assert.Must(a.Claim(t.Context(), "chat")))
	assert.Equal(t, false, assert.Must(b.Claim(t.Context(), "chat")))
	commit(t, b, func(c *Changes) { c.Standings = map[string]Standing{"a": {Away: true}} })
	assert.Equal(t, nil, writeSession(t, b, "s", "b"))
	assert.Equal(t, true, assert.Must(b.Claim(t.Context(), "chat")))
	assert.Equal(t, true, errors.Is(writeSession(t, a, "s", "a"), ErrFenced))
}

func TestACommitWhoseAnswerIsLostStillGetsATrueOne(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	link := db.Link(t)
	s := db.joinAt("a", link.Address)
	for name, arrives := range map[string]bool{"kept": true, "lost": false} {
		link.BreakNextCommit(pgtest.Trap{AfterServerHasIt: arrives})
		err := writeSession(t, s, name, "a")
		assert.Equal(t, []bool{arrives, !arrives}, []bool{err == nil, IsAway(err)})
		assert.Equal(t, arrives, db.Count(db.name, `SELECT count(*) FROM sessions WHERE name = $1`, name) == 1)
	}
}

func TestATransactionThatReadsIsNotIdle(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	s := db.join("a")
	tx := assert.Must(s.Begin(t.Context(), true))
	defer tx.Rollback()
	assert.Must(tx.Store.UnsettledSessions(t.Context()))
	assert.Equal(t, 1, db.Count(db.name, `SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction' AND query LIKE '%FROM sessions%'`))
}

func TestHostsThatWriteAtOnceKeepOneOrderAndOneChain(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	stores := make([]*Store, 3)
	var hosts sync.WaitGroup
	for i := range stores {
		hosts.Go(func() {
			s := db.join(fmt.Sprint("h", i)) // They race to migrate too.
			for range 20 {
				commit(t, s, func(c *Changes) { c.Events = []drover.Event{{Type: drover.EventToken, Rule: "created"}} })
			}
			stores[i] = s
		})
	}
	hosts.Wait()
	_, cursors := verifiedTrail(t, stores[0], "")
	assert.Equal(t, 60, len(cursors))
	for i, cursor := range cursors {
		assert.Equal(t, drover.Cursor(fmt.Sprint(i+1)), cursor)
	}
}

func TestAMigrationWaitsForOlderHostsAndIsThenRefusedByThem(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	s, newer := db.join("a"), oneMigrationMore(forPostgres)
	assert.Equal(t, true, errors.Is(s.fleet().migrate(t.Context(), newer), ErrOlderHosts))
	db.lapse("a")
	assert.Equal(t, nil, s.fleet().migrate(t.Context(), newer))
	_, err := db.tryOpen("a", db.Address)
	assert.Equal(t, true, errors.Is(err, ErrNewerStore))

	db.name = db.NewDatabase()
	db.Exec(db.name, `CREATE TABLE sessions (cookie TEXT)`)
	_, err = db.tryOpen("a", db.Address)
	assert.Equal(t, true, errors.Is(err, ErrForeignDatabase))
	assert.Equal(t, 1, db.Count(db.name, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`))
}

func TestAHostThatFrozeWithTheMigrationLockKeepsNoOtherOut(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	frozen := assert.Must(pgx.ConnectConfig(t.Context(), db.join("a").fleet().config))
	defer frozen.Close(t.Context())
	assert.Must(frozen.Exec(t.Context(), `SELECT pg_advisory_lock($1)`, int64(migrationLock)))
	db.Exec(db.name, `ALTER DATABASE `+db.name+` SET lock_timeout = '1s'`) // A wait for it then fails, and does not hang.
	assert.Equal(t, nil, writeSession(t, db.join("b"), "s", "b"))
}

func TestAnAddressHasNoPartOfAPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:hush@db/app": "db:5432/app", "postgresql://db:7/app?password=hush": "db:7/app", "postgres://me:hu%2Fsh@db/app": "db:5432/app",
		"postgres://me:12/hush@db/app": "", "postgres://me:12#hush@db/app": "", "postgres://me:hush@db:port/app": "",
		"mysql://me:hush@db/app": "", "host=db password=hush": "", "hush": "",
	} {
		got, err := Database{URL: url}.Address()
		if got != want || (err == nil) != (want != "") || strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%s gives %q and %v", url, got, err)
		}
	}
}
