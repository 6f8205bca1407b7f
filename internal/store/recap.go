package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/rules/session"
)

// laterMessages is how far Unrun looks for what followed a message.
const laterMessages = 100

// An AccountWindow is one usage limit of one account.
type AccountWindow struct {
	Account string
	drover.PlanWindow
}

// A TrackFilter picks sessions. Its zero value picks all that were not idle.
type TrackFilter struct {
	Session string
	Review  drover.ReviewID
}

// Tracks reads the transitions of each session from a time on.
func (s *Store) Tracks(ctx context.Context, filter TrackFilter, since time.Time) ([]recap.Track, error) {
	chosen, args := `SELECT name FROM sessions WHERE NOT (busy OR paused) AND updated_at >= $1 UNION ALL SELECT name FROM sessions WHERE busy OR paused`, []any{since.UnixMicro()}
	if filter.Session != "" {
		chosen, args = `SELECT CAST($2 AS TEXT)`, append(args, filter.Session)
	} else if filter.Review != "" {
		chosen, args = `SELECT name FROM sessions WHERE review <> '' AND review = $2`, append(args, string(filter.Review))
	}
	type row struct {
		session.Transition
		at     int64
		review drover.ReviewID
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any {
		return []any{&r.Session, &r.review, &r.at, &r.State, &r.Cause, &r.Spent.Tokens, &r.Spent.CostMicroUSD, &r.Spent.ToolCalls}
	}, `SELECT s.name, s.review, m.at, m.state, m.cause, m.tokens, m.cost, m.tool_calls
		FROM sessions s JOIN marks m ON m.session = s.name
			AND m.at >= coalesce((SELECT max(at) FROM marks WHERE session = s.name AND at <= $1), $1)
		WHERE s.name IN (`+chosen+`) ORDER BY s.name, m.at`, args...)
	var tracks []recap.Track
	for i, r := range rows {
		if i == 0 || rows[i-1].Session != r.Session {
			tracks = append(tracks, recap.Track{Review: r.review})
		}
		r.At = time.UnixMicro(r.at).UTC()
		track := &tracks[len(tracks)-1]
		track.Transitions = append(track.Transitions, r.Transition)
	}
	return tracks, err
}

// Ended reads the messages that ended since a time, with the latest first. The
// limit applies apart to those that completed and those that did not.
func (s *Store) Ended(ctx context.Context, since time.Time, limit int) ([]drover.Message, error) {
	return collect(ctx, s.readers, func(m *drover.Message) []any { return []any{jsonOf(m)} },
		`SELECT record FROM messages WHERE id IN (
			SELECT id FROM (SELECT id FROM messages WHERE reported_at >= $1 AND outcome = 'completed' ORDER BY reported_at DESC LIMIT $2 + 0) AS completed
			UNION ALL
			SELECT id FROM (SELECT id FROM messages WHERE reported_at >= $1 AND outcome <> 'completed' ORDER BY reported_at DESC LIMIT $2 + 0) AS others
		) ORDER BY reported_at DESC, position DESC, id`, since.UnixMicro(), limit)
}

// Harmful reads the latest messages that ended since a time, did harm and are neither
// undone nor kept. No text in a record can match, since its quotes are escaped.
func (s *Store) Harmful(ctx context.Context, since time.Time, limit int) ([]drover.Message, error) {
	return collect(ctx, s.readers, func(m *drover.Message) []any { return []any{jsonOf(m)} },
		`SELECT record FROM messages WHERE reported_at >= $1 AND record LIKE '%"harms":[{%' AND record NOT LIKE '%"undone":true%'
		AND record NOT LIKE '%"kept":true%' ORDER BY reported_at DESC, id LIMIT $2 + 0`, since.UnixMicro(), limit)
}

// LeftOut reads the messages that ended since a time, left something out of a commit, and are the
// last to have ended in a session that is not closed.
func (s *Store) LeftOut(ctx context.Context, since time.Time, limit int) ([]drover.Message, error) {
	return collect(ctx, s.readers, func(m *drover.Message) []any { return []any{jsonOf(m)} },
		`SELECT m.record FROM messages m JOIN sessions s ON s.name = m.session
		WHERE m.reported_at >= $1 AND m.record LIKE '%"leftOut":[{%' AND s.record NOT LIKE '%"closed":true%' AND NOT EXISTS (
			SELECT 1 FROM messages later WHERE later.session = m.session AND later.reported_at > m.reported_at AND later.record LIKE '%"head":"%'
		) ORDER BY m.reported_at DESC, m.id LIMIT $2 + 0`, since.UnixMicro(), limit)
}

// Unrun reads the latest messages that ended since a time and may never have run, with what became of each.
func (s *Store) Unrun(ctx context.Context, since time.Time, limit int) ([]recap.Unrun, error) {
	type row struct {
		message session.Message
		state   session.State
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{jsonOf(&r.message), jsonOf(&r.state)} },
		`SELECT m.record, coalesce(s.record, '{}') FROM messages m LEFT JOIN sessions s ON s.name = m.session
		WHERE m.reported_at >= $1 AND m.outcome IN ('rejected', 'not_admitted', 'halted')
		ORDER BY m.reported_at DESC LIMIT $2 + 0`, since.UnixMicro(), limit)
	if err != nil {
		return nil, err
	}
	var all []recap.Unrun
	for _, r := range rows {
		if r.state.Closed || r.message.DispatchState == drover.DispatchAccepted {
			continue
		}
		later, err := collect(ctx, s.readers, func(m *session.Message) []any { return []any{jsonOf(m)} },
			`SELECT record FROM messages WHERE session = $1 AND created_at > $2 ORDER BY created_at LIMIT $3 + 0`,
			r.message.Session, r.message.CreatedAt.UnixMicro(), laterMessages)
		if err != nil {
			return nil, err
		}
		unrun := recap.Unrun{Message: r.message.Message, Last: r.message.Message, HasSession: r.state.Name != ""}
		for _, m := range later {
			if !m.Automatic() {
				unrun.Later = append(unrun.Later, m.Message)
			} else if m.ID == unrun.Last.RetriedAs {
				unrun.Last = m.Message
			}
		}
		all = append(all, unrun)
	}
	return all, nil
}

// Dismissed reads the digests of the needs that were dismissed.
func (s *Store) Dismissed(ctx context.Context) (map[string]bool, error) {
	digests, err := collect(ctx, s.readers, oneColumn[string], `SELECT digest FROM dismissals`)
	dismissed := map[string]bool{}
	for _, digest := range digests {
		dismissed[digest] = true
	}
	return dismissed, err
}

// Outcomes counts the messages that [Store.Ended] chooses among.
func (s *Store) Outcomes(ctx context.Context, since time.Time) (map[drover.Outcome]int, error) {
	type row struct {
		outcome drover.Outcome
		count   int
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{&r.outcome, &r.count} },
		`SELECT outcome, count(*) FROM messages WHERE reported_at >= $1 GROUP BY outcome`, since.UnixMicro())
	counts := map[drover.Outcome]int{}
	for _, r := range rows {
		counts[r.outcome] = r.count
	}
	return counts, err
}

// PlanWindows reads the usage limits of every account.
func (s *Store) PlanWindows(ctx context.Context) ([]AccountWindow, error) {
	return collect(ctx, s.readers, func(w *AccountWindow) []any { return []any{&w.Account, jsonOf(&w.PlanWindow)} },
		`SELECT account, record FROM plan_windows ORDER BY account, name`)
}

func reportedAt(message *session.Message) sql.NullInt64 {
	if message.EndedAt == nil || message.Automatic() || message.Origin == drover.OriginReview {
		return sql.NullInt64{}
	}
	return sql.NullInt64{Int64: message.EndedAt.UnixMicro(), Valid: true}
}

func writeRecap(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for _, transition := range changes.Transitions {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO marks (session, at, state, cause, tokens, cost, tool_calls) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (session, at) DO UPDATE SET state = excluded.state, cause = excluded.cause,
				tokens = excluded.tokens, cost = excluded.cost, tool_calls = excluded.tool_calls`,
			transition.Session, transition.At.UnixMicro(), string(transition.State), string(transition.Cause), transition.Spent.Tokens, transition.Spent.CostMicroUSD, transition.Spent.ToolCalls)
		if err != nil {
			return err
		}
	}
	for _, digest := range changes.Dismissals {
		if _, err := tx.ExecContext(ctx, `INSERT INTO dismissals (digest) VALUES ($1) ON CONFLICT DO NOTHING`, digest); err != nil {
			return err
		}
	}
	for _, window := range changes.Windows {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO plan_windows (account, name, record) VALUES ($1, $2, $3)
			ON CONFLICT (account, name) DO UPDATE SET record = excluded.record`, window.Account, window.Name, jsonOf(&window.PlanWindow))
		if err != nil {
			return err
		}
	}
	return nil
}
