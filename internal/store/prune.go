package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/drover-sh/drover"
)

// The Rules of a [drover.EventPruned].
const (
	pruneBegun   = "begun"
	pruneRemoved = "removed"
)

// An attachment may be 5 MiB and a prompt 4, so each counts as this many rows.
const contentWeight = 20

// bulkRows delete at most $2 of a session's rows each, from the tables that may
// have very many. The trail is first, so that the first step is on record, and
// keeps its head for the last. The latest event goes last, since it tells the age.
var bulkRows = []struct {
	weight int64
	query  string
}{
	{1, `DELETE FROM trail WHERE session = $1 AND seq IN (SELECT seq FROM trail WHERE session = $1
		AND seq < (SELECT max(seq) FROM trail WHERE session = $1) ORDER BY seq LIMIT $2 + 0)`},
	{contentWeight, `DELETE FROM attachments WHERE (message, ordinal) IN (SELECT message, ordinal FROM attachments
		JOIN messages ON id = message WHERE session = $1 LIMIT $2 + 0)`},
	{contentWeight, `DELETE FROM contents WHERE message IN (SELECT message FROM contents
		JOIN messages ON id = message WHERE session = $1 LIMIT $2 + 0)`},
	{1, `DELETE FROM events WHERE seq IN (SELECT seq FROM events WHERE session = $1 ORDER BY seq LIMIT $2 + 0)`},
}

// lastRows delete all else that belongs to the session $1, but for its approvals.
var lastRows = []string{
	`DELETE FROM trail WHERE session = $1`,
	`INSERT INTO pruned_ids (id) SELECT id FROM messages WHERE session = $1 AND length(id) < 12 ON CONFLICT DO NOTHING`,
	`DELETE FROM messages WHERE session = $1`,
	`DELETE FROM tasks WHERE name = $1`,
	`DELETE FROM marks WHERE session = $1`,
	`DELETE FROM totals WHERE scope = 'task' AND name = $1`,
	// The thread keeps what was heard in it, or catching up would hear all of it again.
	`UPDATE chat_places SET session = '' WHERE session = $1`,
	`DELETE FROM sessions WHERE name = $1`,
}

// A PruneStep is one transaction of a session's removal.
type PruneStep struct {
	Session string
	// Rows is about how many it may delete.
	Rows  int64
	At    time.Time
	Actor drover.Actor
}

// PruneSession takes one step, and reports whether it was the last. Until then the
// session keeps its row, and with it its name. It must be closed, or never have
// been opened, and no other commit may be in the making.
func (s *Store) PruneSession(ctx context.Context, step PruneStep) (done bool, err error) {
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		done, err = s.pruneSession(ctx, tx, step)
		return err
	})
	return done && err == nil, err
}

func (s *Store) pruneSession(ctx context.Context, tx *sql.Tx, step PruneStep) (done bool, err error) {
	if err := s.holdNames(ctx, tx, []string{step.Session, ""}); err != nil {
		return false, err
	}
	// Another host needs no lock to open a session under a name that had none.
	if open, err := collect(ctx, tx, oneColumn[string], `SELECT name FROM sessions WHERE name = $1 AND record NOT LIKE `+closedMark, step.Session); err != nil || len(open) > 0 {
		return false, cmp.Or(err, fmt.Errorf("session %s was opened meanwhile", step.Session))
	}
	if _, err := tx.ExecContext(ctx, `UPDATE journal SET last_seq = `+lastEvent); err != nil {
		return false, err
	}
	head, err := trailHead(ctx, tx, step.Session)
	if err != nil {
		return false, err
	}
	firstLine, err := collect(ctx, tx, oneColumn[int], `SELECT seq FROM trail WHERE session = $1 AND seq = 1`, step.Session)
	if err != nil {
		return false, err
	}
	if done, err = deleteBulk(ctx, tx, step); err != nil {
		return false, err
	}
	event := drover.Event{
		Time: step.At, Type: drover.EventPruned, Actor: step.Actor, Rule: pruneBegun,
		Pruned: &drover.Pruned{Session: step.Session, TrailLength: head.Length, TrailHash: head.Hash},
	}
	if done {
		event.Rule, err = pruneRemoved, deleteRest(ctx, tx, step.Session)
	}
	if err == nil && (done || len(firstLine) > 0 && head.Length > 1) {
		err = s.writeEvents(ctx, tx, []drover.Event{event})
	}
	return done, err
}

func deleteBulk(ctx context.Context, tx *sql.Tx, step PruneStep) (all bool, err error) {
	left := step.Rows
	for _, rows := range bulkRows {
		limit := min(left/rows.weight+1, math.MaxInt32) // PostgreSQL reads it as a 32-bit number.
		deleted, err := rowsAffected(tx.ExecContext(ctx, rows.query, step.Session, limit))
		if err != nil || deleted == limit {
			return false, err
		}
		left -= deleted * rows.weight
	}
	return true, nil
}

func deleteRest(ctx context.Context, tx *sql.Tx, name string) error {
	// LIKE only narrows the search: it may ignore letter case, and _ matches anything.
	approvals, err := collect(ctx, tx, wholeRecord[drover.Approval], `SELECT record FROM approvals WHERE record LIKE $1`, `%"session":"`+name+`"%`)
	if err != nil {
		return err
	}
	for _, approval := range approvals {
		if approval.Session != name {
			continue
		}
		queries := []string{`DELETE FROM chat_asks WHERE approval = $1`, `DELETE FROM approvals WHERE id = $1`}
		if err := execEach(ctx, tx, queries, string(approval.ID)); err != nil {
			return err
		}
	}
	if err := deleteBatchOf(ctx, tx, name); err != nil {
		return err
	}
	return execEach(ctx, tx, lastRows, name)
}

// PruneReview removes the event's review and records that, unless it has changed since a time.
func (s *Store) PruneReview(ctx context.Context, event drover.Event, before time.Time) (removed bool, err error) {
	id := string(event.Review)
	event.Type, event.Rule = drover.EventPruned, pruneRemoved
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		removed, err = writes(ctx, tx, `DELETE FROM reviews WHERE id = $1 AND NOT open AND updated_at < $2`, id, before.UnixMicro())
		if err != nil || !removed {
			return err
		}
		queries := []string{
			`DELETE FROM review_spends WHERE review = $1`,
			`INSERT INTO pruned_ids (id) SELECT CAST($1 AS TEXT) WHERE length(CAST($1 AS TEXT)) < 15 ON CONFLICT DO NOTHING`,
		}
		if err := execEach(ctx, tx, queries, id); err != nil {
			return err
		}
		if err := s.holdNames(ctx, tx, []string{event.Session}); err != nil {
			return err
		}
		return s.writeEvents(ctx, tx, []drover.Event{event})
	})
	return removed && err == nil, err
}

func execEach(ctx context.Context, tx *sql.Tx, queries []string, args ...any) error {
	for _, query := range queries {
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}
