package store

import (
	"context"
	"database/sql"
	"hash/crc32"
	"maps"
	"slices"
)

// A commit's checks are statements that fail, so that the host need not wait for their answers.

// A code is the SQLSTATE of a check that has failed.
type code string

const (
	codeFenced    code = "DR001"
	codeNeedsLock code = "DR002"
	codeStale     code = "DR003"
	codeRefused   code = "DR004"
	// These are PostgreSQL's own.
	codeTaken    code = "23505"
	codeDeadlock code = "40P01"
)

// expect fails the transaction unless a condition holds.
func expect(ctx context.Context, tx *sql.Tx, otherwise code, complaint, condition string, args ...any) error {
	_, err := tx.ExecContext(ctx, `SELECT expect(`+condition+`, '`+string(otherwise)+`', '`+complaint+`')`, args...)
	return err
}

// open begins a commit with what its checks depend on.
func (f *Fleet) open(changes *Changes) write {
	others := maps.Clone(changes.Standings)
	delete(others, f.Host)
	return func(ctx context.Context, tx *sql.Tx) error {
		if err := writeStandings(ctx, tx, others); err != nil {
			return err
		}
		return f.holdNames(ctx, tx, changes.names())
	}
}

// seal checks that this host's term still lasts, and numbers the commit. It keeps the host's row locked, which
// [Tx.Seize] and [Fleet.Renew] wait for. So it comes after all that may wait for another host.
func (f *Fleet) seal(changes *Changes) write {
	var load sql.Null[record[Load]]
	if changes.Load != nil {
		load = sql.Null[record[Load]]{V: jsonOf(changes.Load), Valid: true}
	}
	return func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `WITH sealed AS (UPDATE hosts SET turn = $3, load = coalesce($4, load) WHERE `+inTerm+` AND turn < $3 RETURNING 1)
			SELECT expect(count(*) = 1, $5, 'the term is over') FROM sealed`, f.Host, f.fence, f.commits, load, string(codeFenced))
		if own, changed := changes.Standings[f.Host]; err == nil && changed {
			err = writeStandings(ctx, tx, map[string]Standing{f.Host: own})
		}
		return err
	}
}

// nameLocks bounds the locks of one transaction, since PostgreSQL has room for only a few thousand.
const nameLocks = 1024

// holdNames keeps other commits to the same sessions or messages out until this one ends. So a trail has one
// end, a session's events commit in order, and a message's end misses no new follower.
func (*Fleet) holdNames(ctx context.Context, tx *sql.Tx, names []string) error {
	locks := make([]int32, len(names))
	for i, name := range names {
		locks[i] = int32(crc32.ChecksumIEEE([]byte(name)) % nameLocks)
	}
	slices.Sort(locks) // All take them in one order.
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(x'64726f76'::integer, lock) FROM unnest($1::integer[]) lock`, slices.Compact(locks))
	return err
}

func (c *Changes) names() []string {
	names := slices.AppendSeq(c.ended(), maps.Keys(c.Sessions))
	for _, event := range c.Events {
		names = append(names, event.Session)
	}
	for _, follower := range c.followers() {
		names = append(names, string(follower.After))
	}
	return names
}

// checkBasis checks that a transaction without the lock went by the shared state as it is.
func (t *Tx) checkBasis(changes *Changes) write {
	return func(ctx context.Context, tx *sql.Tx) error {
		if t.locked {
			return nil
		}
		return expect(ctx, tx, codeStale, "the shared state has changed",
			`(SELECT version FROM shared) = $1 AND NOT ($2 AND EXISTS (SELECT FROM placements))`, t.Version, changes.NoneUnplaced)
	}
}

// checkOwners refuses a write to a session or a review of another live host. Without the lock, it allows only
// this host's own sessions, and no end of a message that has followers.
func (f *Fleet) checkOwners(t *Tx, changes *Changes) write {
	sessions := slices.DeleteFunc(slices.Collect(maps.Keys(changes.Sessions)), func(name string) bool { return changes.Opened[name] })
	return func(ctx context.Context, tx *sql.Tx) error {
		if !t.locked {
			var others []string
			for _, message := range changes.Messages {
				others = append(others, message.Session)
			}
			return expect(ctx, tx, codeNeedsLock, "the commit needs the lock", `
				(SELECT count(*) FROM sessions WHERE name = ANY ($2) AND host = $1) = $3
				AND NOT EXISTS (SELECT FROM sessions WHERE name = ANY ($4) AND host <> $1)
				AND NOT EXISTS (SELECT FROM followers WHERE message = ANY ($5))`, f.Host, sessions, len(sessions), others, changes.ended())
		}
		var reviews []string
		for id := range changes.Reviews {
			reviews = append(reviews, string(id))
		}
		_, err := tx.ExecContext(ctx, `SELECT expect(false, $4, what || ' belongs to another host') FROM (
				SELECT name AS what, host FROM sessions WHERE name = ANY ($2) UNION ALL SELECT id, host FROM reviews WHERE id = ANY ($3)
			) written JOIN hosts ON hosts.name = written.host WHERE hosts.name <> $1 AND NOT away`, f.Host, sessions, reviews, string(codeRefused))
		return err
	}
}
