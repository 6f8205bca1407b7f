package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/drover-sh/drover"
)

// ErrBadCursor means that a cursor did not come from a store.
var ErrBadCursor = errors.New("not an event cursor")

// An EventFilter picks events. Its zero value picks all.
type EventFilter struct {
	Session string
	// Message outranks Session.
	Message drover.MessageID
	After   drover.Cursor
}

// Events reads the next events, in commit order.
func (s *Store) Events(ctx context.Context, filter EventFilter, limit int) ([]drover.Event, error) {
	after, err := parseCursor(filter.After)
	if err != nil {
		return nil, err
	}
	clause, args := "", []any{after, limit}
	switch {
	case filter.Message != "":
		clause, args = "AND message = $3", append(args, string(filter.Message))
	case filter.Session != "":
		clause, args = "AND session = $3", append(args, filter.Session)
	}
	return collect(ctx, s.readers, func(e *drover.Event) []any { return []any{jsonOf(e), &e.Cursor} },
		`SELECT record, CAST(seq AS TEXT) AS cursor FROM events WHERE seq > $1 `+clause+` ORDER BY seq LIMIT $2`, args...)
}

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
