package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// askAgainEvery is the pause between two tries to learn what became of a commit.
const askAgainEvery = 100 * time.Millisecond

// ErrInDoubt means that the term ended before anybody could tell whether a commit went through.
var ErrInDoubt = errors.New("the database went away during a commit")

// Shared is the state that all hosts share, as a transaction begins. On one machine it has only Hosts.
type Shared struct {
	Hosts    Hosts
	Holds    map[string]account.Holds
	Settings drover.ContinueSettings
	// Days has the totals from two days ago on.
	Days []struct {
		AccountDay
		Spent budget.Spend
	}
	Revoked []drover.TokenID
	// Unplaced and Followed say whether those tables have any row.
	Unplaced, Followed bool
}

const selectShared = `SELECT json_build_object(
	'Hosts', ` + selectHosts + `,
	'Holds', (SELECT json_object_agg(account, record::json) FROM holds),
	'Settings', (SELECT record::json FROM settings WHERE name = 'continue'),
	'Days', (SELECT json_agg(json_build_object('Day', day, 'Account', account, 'Spent', record::json))
		FROM account_days WHERE day >= to_char(now() - interval '2 days', 'YYYY-MM-DD')),
	'Revoked', (SELECT json_agg(id) FROM tokens WHERE record LIKE '%"revokedAt":"%'),
	'Unplaced', EXISTS (SELECT FROM placements),
	'Followed', EXISTS (SELECT FROM followers))`

// lock begins a transaction that locks the journal, which every write needs anyway to order its events.
// The statement is pipelined, so the wait for the lock comes with the first query.
func (f *Fleet) lock(ctx context.Context) (*sql.Tx, error) {
	tx, err := f.writer.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, `SELECT FROM journal FOR UPDATE`); err != nil {
		_ = tx.Rollback() // The first error says more.
		return nil, err
	}
	return tx, nil
}

// begin waits for the lock. After [ErrFenced] the term is over.
func (f *Fleet) begin(t *Tx) (err error) {
	f.writing.Lock()
	// No transaction needs as long as a lease, so by then its connection is dead.
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithTimeout(t.ctx, f.Lease)
	t.end = func() {
		cancel()
		f.writing.Unlock()
	}
	if t.tx, err = f.lock(t.ctx); err != nil {
		return err
	}
	// A statement sees only what was committed as it began, so this one comes after the lock.
	t.Settings = defaultContinueSettings
	if err := t.tx.QueryRowContext(t.ctx, selectShared).Scan(jsonOf(&t.Shared)); err != nil {
		return err
	}
	if self := t.Hosts.Named(f.Host); self.Fence != f.fence || self.Away || self.Lapsed {
		f.Sever()
		return ErrFenced
	}
	return nil
}

// commit reports truly whether the changes were stored, or else returns [ErrInDoubt].
func (f *Fleet) commit(t *Tx, changes *Changes, body write) error {
	f.commits++
	err := f.seal(t, changes)
	if err == nil {
		changes.heads, err = t.trailHeads(changes.Events)
	}
	if err == nil {
		err = body(t.ctx, t.tx)
	}
	if err == nil {
		err = f.write(t, changes)
	}
	if err != nil {
		return t.explain(err)
	}
	err = t.tx.Commit()
	if _, refused := errors.AsType[*pgconn.PgError](err); err == nil || refused && !IsAway(err) {
		return err
	}
	return f.resolve(context.WithoutCancel(t.ctx), err)
}

// seal checks that this host's term still lasts, and that the transaction writes no session or review of
// another live host. It also numbers the transaction and notifies the other hosts.
func (f *Fleet) seal(t *Tx, changes *Changes) error {
	others := []string{}
	for _, host := range t.Hosts {
		if host.Name != f.Host && !host.Away && !changes.Standings[host.Name].Away {
			others = append(others, host.Name)
		}
	}
	var load sql.Null[record[Load]]
	if changes.Load != nil {
		load = sql.Null[record[Load]]{V: jsonOf(changes.Load), Valid: true}
	}
	reviews := []string{}
	for id := range changes.Reviews {
		reviews = append(reviews, string(id))
	}
	trespass, err := first(collect(t.ctx, t.tx, func(what *sql.NullString) []any { return []any{what, new(any)} },
		`UPDATE hosts SET turn = $3, load = coalesce($4, load) WHERE `+inTerm+` RETURNING coalesce(
			(SELECT min(name) FROM sessions WHERE name = ANY ($6) AND host = ANY ($5)),
			(SELECT min(id) FROM reviews WHERE id = ANY ($7) AND host = ANY ($5))), pg_notify($8, $9)::text`,
		f.Host, f.fence, f.commits, load, others, slices.Collect(maps.Keys(changes.Sessions)), reviews, noticeChannel, f.noticeOf(t, changes).encode()))
	switch {
	case errors.Is(err, ErrNotFound):
		f.Sever()
		return ErrFenced
	case trespass.Valid:
		return fmt.Errorf("%s belongs to another host", trespass.String)
	}
	return err
}

// resolve finds out whether a commit went through when its answer was lost. It waits for the journal's
// lock, and then reads the number of this host's last transaction.
func (f *Fleet) resolve(ctx context.Context, lost error) error {
	for {
		switch last, err := f.lastCommit(ctx); {
		case errors.Is(err, ErrNotFound):
			f.Sever()
		case err == nil && last == f.commits:
			return nil
		case err == nil:
			return fmt.Errorf("%w: %w", ErrAway, lost)
		}
		select {
		case <-f.Severed():
			return ErrInDoubt
		case <-time.After(askAgainEvery):
		}
	}
}

func (f *Fleet) lastCommit(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, f.Lease)
	defer cancel()
	tx, err := f.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback() //nolint:errcheck // Nothing was written.
	return first(collect(ctx, tx, oneColumn[int64], `SELECT turn FROM hosts WHERE name = $1 AND fence = $2`, f.Host, f.fence))
}
