package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/rules/session"
)

// trailHeads has the end of each session's audit trail that one transaction has read or extended.
type trailHeads map[string]audit.Head

func (heads trailHeads) extend(ctx context.Context, tx *sql.Tx, event drover.Event) (err error) {
	head, known := heads[event.Session]
	if !known {
		if head, err = trailHead(ctx, tx, event.Session); err != nil {
			return err
		}
	}
	line, head, err := head.Append(event)
	if err != nil {
		return err
	}
	heads[event.Session] = head
	_, err = tx.ExecContext(ctx, `INSERT INTO trail (session, seq, hash, line) VALUES ($1, $2, $3, $4)`, event.Session, head.Length, head.Hash, line)
	return err
}

func trailHead(ctx context.Context, db querier, name string) (audit.Head, error) {
	return orZero(first(collect(ctx, db, func(h *audit.Head) []any { return []any{&h.Length, &h.Hash} },
		`SELECT seq, hash FROM trail WHERE session = $1 ORDER BY seq DESC LIMIT 1`, name)))
}

func orZero[T any](value T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		return value, nil
	}
	return value, err
}

// TrailStanding reads, from one snapshot, what a receipt signs. The empty name
// is the daemon's. Any other needs a session or a trail, or is [ErrNotFound].
func (s *Store) TrailStanding(ctx context.Context, name string) (audit.Standing, error) {
	tx, release, err := s.readers.snapshot(ctx)
	if err != nil {
		return audit.Standing{}, err
	}
	defer release()

	head, headErr := trailHead(ctx, tx, name)
	states, stateErr := collect(ctx, tx, wholeRecord[session.State], `SELECT record FROM sessions WHERE name = $1`, name)
	lastStop, stopErr := orZero(first(collect(ctx, tx, oneColumn[string],
		`SELECT line FROM trail WHERE session = $1 AND line LIKE $2 ORDER BY seq DESC LIMIT 1`, name, "%"+audit.StopMark+"%")))
	if err := errors.Join(headErr, stateErr, stopErr); err != nil {
		return audit.Standing{}, err
	}
	standing := audit.Standing{Session: name, Head: head, LastStop: lastStop}
	switch {
	case len(states) > 0:
		standing.Totals = states[0].Spent.Usage
	case name != "" && head.Length == 0:
		return audit.Standing{}, ErrNotFound
	}
	return standing, nil
}

// TrailLines reads the lines of a chain from after+1 to through.
func (s *Store) TrailLines(ctx context.Context, name string, after, through int64) ([]string, error) {
	return collect(ctx, s.readers, oneColumn[string],
		`SELECT line FROM trail WHERE session = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`, name, after, through)
}
