package store

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
)

// OldNames lists the sessions that have not changed since a time, and the names
// that have records and no session: those of messages that were turned away, and
// of requests that were refused.
func (s *Store) OldNames(ctx context.Context, before time.Time) ([]string, error) {
	return collect(ctx, s.readers, oneColumn[string], `
		SELECT name FROM sessions WHERE updated_at < $1
		UNION SELECT session FROM messages WHERE session <> '' AND session NOT IN (SELECT name FROM sessions)
		UNION SELECT session FROM trail WHERE session <> '' AND session NOT IN (SELECT name FROM sessions)
		ORDER BY 1`, before.UnixMicro())
}

// LastEventTime is zero for a name without events.
func (s *Store) LastEventTime(ctx context.Context, name string) (time.Time, error) {
	event, err := orZero(first(collect(ctx, s.readers, wholeRecord[drover.Event],
		`SELECT record FROM events WHERE session = $1 ORDER BY seq DESC LIMIT 1`, name)))
	return event.Time, err
}

// ReviewsAround reads the reviews that ended before a time, and all the others.
func (s *Store) ReviewsAround(ctx context.Context, before time.Time) (old, others []reviewrules.State, err error) {
	const query, isOld = `SELECT record, host FROM reviews WHERE `, `(NOT open AND updated_at < $1) ORDER BY id`
	old, oldErr := collect(ctx, s.readers, reviewColumns, query+isOld, before.UnixMicro())
	others, othersErr := collect(ctx, s.readers, reviewColumns, query+`NOT `+isOld, before.UnixMicro())
	return old, others, errors.Join(oldErr, othersErr)
}

// Followers reads the messages that come after another, and are open or were sent since a time.
func (s *Store) Followers(ctx context.Context, since time.Time) ([]*session.Message, error) {
	return collect(ctx, s.readers, wholeRecord[*session.Message],
		`SELECT record FROM messages WHERE (outcome IS NULL OR created_at >= $1) AND record LIKE '%"after":%'`, since.UnixMicro())
}

// OpenFollowers reads the open messages that come after another.
func (s *Store) OpenFollowers(ctx context.Context) ([]*session.Message, error) {
	return collect(ctx, s.readers, wholeRecord[*session.Message], `SELECT record FROM messages WHERE outcome IS NULL AND record LIKE '%"after":%'`)
}

// SessionOf names a message's session, and nothing if there is no such message.
func (s *Store) SessionOf(ctx context.Context, id drover.MessageID) (string, error) {
	return orZero(first(collect(ctx, s.readers, oneColumn[string], `SELECT session FROM messages WHERE id = $1`, string(id))))
}
