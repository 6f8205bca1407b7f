package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/drover-sh/drover"
)

// ErrBadCursor means that a cursor did not come from a store.
var ErrBadCursor = errors.New("not an event cursor")

// lastEvent is the highest number that one machine has given out. The journal's row spares each commit a page,
// by keeping only one that the events may no longer show.
const lastEvent = `(SELECT max(seq) FROM (SELECT max(seq) AS seq FROM events UNION ALL SELECT last_seq FROM journal) AS both_ends)`

// An EventFilter picks events. Its zero value picks all.
type EventFilter struct {
	Session string
	// Message outranks Session.
	Message drover.MessageID
	After   drover.Cursor
}

// Events reads the next events. None will ever appear before the last that it returns.
func (s *Store) Events(ctx context.Context, filter EventFilter, limit int) ([]drover.Event, error) {
	after, err := parseCursor(filter.After)
	if err != nil {
		return nil, err
	}
	clause, bound := "seq <= $3", any(nil)
	switch {
	case filter.Message != "":
		clause, bound = "message = $3", string(filter.Message)
	case filter.Session != "":
		clause, bound = "session = $3", filter.Session
	default: // Only one session's events are sure to commit in the order of their numbers.
		if bound, err = s.settledEvent(ctx, s.readers); err != nil {
			return nil, err
		}
	}
	return collect(ctx, s.readers, eventColumns,
		`SELECT record, CAST(seq AS TEXT) AS cursor FROM events WHERE seq > $1 AND `+clause+` ORDER BY seq LIMIT $2 + 0`, after, limit, bound)
}

// EventsBefore reads a session's last few events before a cursor, or before the
// present if that is empty. They are in commit order.
func (s *Store) EventsBefore(ctx context.Context, session string, cursor drover.Cursor, limit int) ([]drover.Event, error) {
	before, err := parseCursor(cursor)
	if err != nil {
		return nil, err
	}
	events, err := collect(ctx, s.readers, eventColumns,
		`SELECT record, CAST(seq AS TEXT) AS cursor FROM events WHERE session = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3 + 0`,
		session, cmp.Or(before, math.MaxInt64), limit)
	slices.Reverse(events)
	return events, err
}

func eventColumns(e *drover.Event) []any { return []any{jsonOf(e), &e.Cursor} }

func parseCursor(cursor drover.Cursor) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	seq, err := strconv.ParseInt(string(cursor), 10, 64)
	if err != nil || seq < 0 {
		return 0, ErrBadCursor
	}
	return seq, nil
}
