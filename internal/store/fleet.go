package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"
)

// nowMicro is the database's clock, which alone decides when a lease is over.
const nowMicro = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`

// A Fleet is one term of one host in a shared database. A term lasts from
// [Fleet.Join] until the lease is lost, and the next needs a new [Store].
type Fleet struct {
	Database
	Store  *Store
	config *pgx.ConnConfig
	lines  lines
	// writer is for transactions. pulse renews the lease, and so must never wait for one. side is for orders
	// and River, whose writes a crash of the database may lose.
	writer, pulse, side *sql.DB
	listeners           *pgxpool.Pool
	jobs                *river.Client[*sql.Tx]

	// fence is set once, by Join.
	fence int64
	// writing is held throughout a transaction, and commits counts them.
	writing sync.Mutex
	commits int64
	// shared is this host's copy, and outdated is set once that is known to be behind.
	shared   atomic.Pointer[Shared]
	outdated atomic.Bool
	// unsettled is set if [Fleet.SettleDays] may have something to do.
	unsettled atomic.Bool
	settling  *semaphore.Weighted
}

// Sever ends the term: every use of the store fails from now on, even one under way.
func (f *Fleet) Sever() {
	f.lines.cut()
	f.lines.closeAll()
}

// Severed is closed once the term is over, also if a write has found that out.
func (f *Fleet) Severed() <-chan struct{} { return f.lines.severed.Done() }

func (f *Fleet) close() error {
	if f.listeners != nil {
		f.listeners.Close()
	}
	return errors.Join(f.side.Close(), f.pulse.Close())
}

// SigningKey returns the fleet's key for a purpose, which is fresh if it had none.
func (f *Fleet) SigningKey(ctx context.Context, purpose string, fresh []byte) ([]byte, error) {
	_, err := f.pulse.ExecContext(ctx, `INSERT INTO signing_keys (purpose, pem) VALUES ($1, $2) ON CONFLICT DO NOTHING`, purpose, string(fresh))
	if err != nil {
		return nil, err
	}
	return first(collect(ctx, f.pulse, oneColumn[[]byte], `SELECT pem FROM signing_keys WHERE purpose = $1`, purpose))
}

// Size is that of the whole database.
func (f *Fleet) Size(ctx context.Context) (int64, error) {
	return first(collect(ctx, f.Store.readers, oneColumn[int64], `SELECT pg_database_size(current_database())`))
}

// Shrink does nothing, since PostgreSQL vacuums by itself.
func (*Fleet) Shrink(context.Context) error { return nil }

// Claim gives a duty to the first live host that asks, for the rest of its term.
func (f *Fleet) Claim(ctx context.Context, duty string) (bool, error) {
	const holder = `SELECT host FROM duties d JOIN hosts h ON h.name = d.host AND h.fence = d.fence AND NOT h.away WHERE d.name = $1`
	if host, err := first(collect(ctx, f.Store.readers, oneColumn[string], holder, duty)); !errors.Is(err, ErrNotFound) {
		return host == f.Host, err
	}
	claimed, err := f.Store.exec(ctx, `INSERT INTO duties (name, host, fence) SELECT $1, $2, $3 WHERE NOT EXISTS (`+holder+`)
		ON CONFLICT (name) DO UPDATE SET host = excluded.host, fence = excluded.fence`, duty, f.Host, f.fence)
	return claimed > 0 && err == nil, err
}

// Release lets another host claim a duty, if this one has it.
func (f *Fleet) Release(ctx context.Context, duty string) error {
	_, err := f.side.ExecContext(ctx, `DELETE FROM duties WHERE name = $1 AND host = $2 AND fence = $3`, duty, f.Host, f.fence)
	return err
}
