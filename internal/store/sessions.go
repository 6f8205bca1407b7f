package store

import (
	"context"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
)

// A Session is a stored state with its open messages in place.
type Session struct {
	session.State
	UpdatedAt time.Time
}

// Session reads one session.
func (s *Store) Session(ctx context.Context, name string) (Session, error) {
	return first(s.sessions(ctx, `WHERE name = $1`, name))
}

// SessionAlone reads a session without its open messages, which may be many.
func (s *Store) SessionAlone(ctx context.Context, name string) (session.State, error) {
	return first(collect(ctx, s.readers, func(s *session.State) []any { return []any{jsonOf(s), &s.Host} },
		`SELECT record, host FROM sessions WHERE name = $1`, name))
}

// UnsettledSessions reads the sessions that have open work or wait for a person.
func (s *Store) UnsettledSessions(ctx context.Context) ([]Session, error) {
	return s.sessions(ctx, `WHERE busy OR paused`)
}

// Overview reads the unsettled sessions and the latest few of the others, with the latest first. It
// includes a review's settled sessions only if all is set.
func (s *Store) Overview(ctx context.Context, settled int, all bool) ([]Session, error) {
	return s.sessions(ctx, `WHERE name IN (
		SELECT name FROM sessions WHERE busy OR paused
		UNION ALL
		SELECT name FROM (SELECT name FROM sessions WHERE NOT (busy OR paused) AND (review = '' OR $2)
			ORDER BY updated_at DESC LIMIT $1 + 0) AS latest
	) ORDER BY updated_at DESC, name`, settled, all)
}

// InClones reads a host's sessions that work in a clone, and are not closed or still have a task open.
func (s *Store) InClones(ctx context.Context, host string) ([]Session, error) {
	sessions, err := s.sessions(ctx, `WHERE host = $1 AND record LIKE '%"repo":"%'
		AND (record NOT LIKE `+closedMark+` OR name IN (SELECT name FROM tasks WHERE open)) ORDER BY name`, host)
	return slices.DeleteFunc(sessions, func(s Session) bool { return s.Worktree == nil }), err
}

// SessionsWithContinues names the sessions whose count of continues is not zero.
func (s *Store) SessionsWithContinues(ctx context.Context) ([]string, error) {
	return collect(ctx, s.readers, oneColumn[string], `SELECT name FROM sessions WHERE continues > 0`)
}

// CountSessions counts the sessions that [Store.Overview] chooses among.
func (s *Store) CountSessions(ctx context.Context, all bool) (int, error) {
	// Each of these counts an index, and so reads no record. The || keeps SQLite from
	// starting at the reviews' sessions, which are many, rather than at the unsettled.
	query := `SELECT count(*) FROM sessions`
	if !all {
		query = `SELECT (SELECT count(*) FROM sessions) - (SELECT count(*) FROM sessions WHERE review <> '')
			+ (SELECT count(*) FROM sessions WHERE name IN (SELECT name FROM sessions WHERE busy OR paused) AND review || '' <> '')`
	}
	return first(collect(ctx, s.readers, oneColumn[int], query))
}

// sessions is one query, since a session's state is split between its own row and its messages' rows.
func (s *Store) sessions(ctx context.Context, clause string, args ...any) ([]Session, error) {
	type row struct {
		state     session.State
		updatedAt int64
		open      []*session.Message
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{jsonOf(&r.state), &r.state.Host, &r.updatedAt, jsonOf(&r.open)} },
		`SELECT record, host, updated_at, coalesce('[' || (SELECT string_agg(m.record, ',' ORDER BY m.position)
			FROM messages m WHERE busy AND m.session = name AND m.outcome IS NULL) || ']', 'null') FROM sessions `+clause, args...)
	sessions := make([]Session, len(rows))
	for i, r := range rows {
		sessions[i] = Session{session.Restore(r.state, r.open), time.UnixMicro(r.updatedAt).UTC()}
	}
	return sessions, err
}
