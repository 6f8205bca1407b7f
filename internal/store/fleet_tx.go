package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// askAgainEvery is the pause between two tries to learn what became of a commit.
const askAgainEvery = 100 * time.Millisecond

// ErrInDoubt means that the term ended before anybody could tell whether a commit went through.
var ErrInDoubt = errors.New("the database went away during a commit")

// takeLock waits for the fleet's lock. Its key is "drover" in ASCII, and then a 1.
const takeLock = `SELECT pg_advisory_xact_lock(x'64726f76657201'::bigint)`

// begin asks the database nothing, unless the transaction takes the lock or the shared state is known to
// have changed. After [ErrFenced] the term is over.
func (f *Fleet) begin(t *Tx) error {
	f.writing.Lock()
	// No transaction needs as long as a lease, so by then its connection is dead.
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithTimeout(t.ctx, f.Lease)
	t.end = func() {
		cancel()
		f.writing.Unlock()
	}
	if f.lines.severed.Err() != nil {
		return ErrFenced
	}
	// This read grows with the number of hosts, so it comes before the lock.
	if t.locked || f.outdated.Load() || f.shared.Load() == nil {
		if err := f.readShared(t.ctx, f.Store.pool); err != nil {
			return err
		}
	}
	if t.Shared = *f.shared.Load(); !t.locked {
		return nil
	}
	return t.run(func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, takeLock); err != nil {
			return err
		}
		// A statement sees only what was committed as it began, so this one comes after the lock.
		var version int64
		err := tx.QueryRowContext(ctx, `SELECT version, EXISTS (SELECT FROM placements) FROM shared`).Scan(&version, &t.Unplaced)
		if err == nil && version != t.Version {
			err = f.readShared(ctx, tx)
			t.Shared = *f.shared.Load()
		}
		return err
	})
}

// commit reports truly whether the changes were stored, or else returns [ErrInDoubt]. Without the lock it
// takes one round trip. Without a body it only checks what the transaction went by.
func (f *Fleet) commit(t *Tx, changes *Changes, body write) error {
	if !t.locked && f.needsLock(t, changes) {
		return ErrNeedsLock
	}
	steps := []write{t.checkBasis(changes), func(ctx context.Context, tx *sql.Tx) error { return f.writeBudgets(ctx, tx, changes) }}
	if body != nil {
		f.commits++
		// A budget's row comes late, since other hosts may wait for it.
		steps = []write{f.open(changes), steps[0], f.checkOwners(t, changes), f.writeShared(t, changes), body, steps[1], f.seal(changes)}
	}
	for _, step := range steps {
		if err := t.run(step); err != nil {
			return f.explain(t, err)
		}
	}
	err := t.tx.Commit()
	_, refused := errors.AsType[*pgconn.PgError](err)
	if err != nil && body != nil && (!refused || IsAway(err)) {
		err = f.resolve(context.WithoutCancel(t.ctx), err)
	}
	if err != nil {
		return f.explain(t, err)
	}
	f.noteOwn(t, changes)
	return nil
}

// needsLock reports whether the changes themselves show that they are not this host's alone.
func (f *Fleet) needsLock(t *Tx, changes *Changes) bool {
	for _, state := range changes.Sessions {
		if state.Host != f.Host {
			return true
		}
	}
	for _, review := range changes.Reviews {
		if review.Host != f.Host {
			return true
		}
	}
	return len(changes.Jobs)+len(changes.Schedules)+len(changes.Issues)+len(changes.Chat)+len(changes.followers()) > 0 || f.changesShared(t, changes)
}

// changesShared reports whether the other hosts' copies will be out of date.
func (f *Fleet) changesShared(t *Tx, changes *Changes) bool {
	return changes.touchShared() || changes.Load != nil && !slices.Equal(t.Hosts.Named(f.Host).Load.Probes, changes.Load.Probes)
}

// explain turns what a commit's checks raise into this package's errors.
func (f *Fleet) explain(t *Tx, err error) error {
	switch code(codeOf(err)) {
	case codeFenced:
		f.Sever()
		return ErrFenced
	case codeNeedsLock:
		return ErrNeedsLock
	case codeStale, codeTaken, codeDeadlock:
		f.outdated.Store(true)
		return fmt.Errorf("%w: %w", ErrStale, err)
	case codeRefused:
		return errors.New(WordsOf(err))
	}
	return t.explain(err)
}

// resolve finds out whether a commit went through when its answer was lost.
func (f *Fleet) resolve(ctx context.Context, lost error) error {
	sent := f.commits
	f.commits++
	f.outdated.Store(true)
	for {
		switch last, err := f.closeCommit(ctx, sent); {
		case errors.Is(err, ErrNotFound):
			f.Sever()
		case err == nil && last == sent:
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

// closeCommit waits for a commit that has begun. For one that may still be on its way, it takes the next
// number, so that it can never go through. It returns this host's last number.
func (f *Fleet) closeCommit(ctx context.Context, number int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, f.Lease)
	defer cancel()
	return first(collect(ctx, f.writer, oneColumn[int64],
		`UPDATE hosts SET turn = CASE WHEN turn < $3 THEN $3 + 1 ELSE turn END WHERE name = $1 AND fence = $2 RETURNING turn`, f.Host, f.fence, number))
}
