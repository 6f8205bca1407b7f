package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
)

// nowMicro is the database's clock, which alone decides when a lease is over.
const nowMicro = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`

// A Fleet is one term of one host in a shared database. A term lasts from
// [Fleet.Join] until the lease is lost, and the next needs a new [Store].
type Fleet struct {
	Database
	store  *Store
	config *pgx.ConnConfig
	lines  lines
	// writer is for transactions, and pulse for the lease, which must wait for nothing. side is
	// for orders and River, which a crash of the database may lose.
	writer, pulse, side *sql.DB
	listeners           *pgxpool.Pool
	jobs                *river.Client[*sql.Tx]

	// fence is set once, by Join.
	fence int64
	// turning is held throughout a transaction, and transactions counts them.
	writing sync.Mutex
	commits int64
}

// Sever ends the term: every use of the store fails from now on, even one under way.
func (f *Fleet) Sever() {
	f.lines.cut()
	f.lines.closeAll()
}

// Severed is closed once the term is over, also if a write has found that out.
func (f *Fleet) Severed() <-chan struct{} { return f.lines.severed.Done() }

func (f *Fleet) close() error {
	if f == nil {
		return nil
	}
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

// Claim reports whether this host is to do a duty, which it then has for its whole
// term or until [Store.Release]. One machine has every duty.
func (s *Store) Claim(ctx context.Context, duty string) (bool, error) {
	f := s.fleet
	if f == nil {
		return true, nil
	}
	const holder = `SELECT host FROM duties d JOIN hosts h ON h.name = d.host AND h.fence = d.fence AND NOT h.away WHERE d.name = $1`
	if host, err := first(collect(ctx, s.readers, oneColumn[string], holder, duty)); !errors.Is(err, ErrNotFound) {
		return host == f.Host, err
	}
	claimed, err := s.exec(ctx, `INSERT INTO duties (name, host, fence) SELECT $1, $2, $3 WHERE NOT EXISTS (`+holder+`)
		ON CONFLICT (name) DO UPDATE SET host = excluded.host, fence = excluded.fence`, duty, f.Host, f.fence)
	return claimed > 0 && err == nil, err
}

// Release lets another host claim a duty, if this one has it.
func (s *Store) Release(ctx context.Context, duty string) error {
	if s.fleet == nil {
		return nil
	}
	_, err := s.fleet.side.ExecContext(ctx, `DELETE FROM duties WHERE name = $1 AND host = $2 AND fence = $3`, duty, s.fleet.Host, s.fleet.fence)
	return err
}
