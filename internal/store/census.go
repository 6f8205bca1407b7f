package store

import "context"

// closedMark can be in a session's record only as its own field, since a quote
// inside a string is escaped.
const closedMark = `'%"closed":true%'`

// A Census counts what is in the store. Its sessions are those that
// [Store.UnsettledSessions] leaves out.
type Census struct {
	IdleSessions, ClosedSessions                      int
	OpenMessages, PendingApprovals, PendingDeliveries int
}

// Census counts from one snapshot.
func (s *Store) Census(ctx context.Context) (Census, error) {
	return first(collect(ctx, s.readers, func(c *Census) []any {
		return []any{&c.IdleSessions, &c.ClosedSessions, &c.OpenMessages, &c.PendingApprovals, &c.PendingDeliveries}
	}, `SELECT settled - closed, closed,
			(SELECT count(*) FROM messages WHERE outcome IS NULL),
			(SELECT count(*) FROM approvals WHERE pending),
			(SELECT count(*) FROM outbox WHERE state = 'pending')
		FROM (SELECT count(*) AS settled, count(*) FILTER (WHERE record LIKE `+closedMark+`) AS closed
			FROM sessions WHERE NOT (busy OR paused)) AS counts`))
}
