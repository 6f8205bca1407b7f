package store

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
)

// FleetChanges are the part of [Changes] that only a fleet has.
type FleetChanges struct {
	Load      *Load
	Standings map[string]Standing
	Jobs      []Job
	// Awaited has messages that have not changed, and whose followers should look at them again.
	Awaited []drover.MessageID

	// The rest is what the decisions went by, which the commit checks. DaysSeen and TotalsSeen have the shared
	// budgets as they were before the transaction.
	DaysSeen   map[AccountDay]budget.Total
	TotalsSeen map[TotalKey]budget.Total
	// NoneUnplaced is set if a free slot was given out as though no session waited for a host.
	NoneUnplaced bool
	// Answers is set if a caller waits for the result, which is then checked even if nothing is written.
	Answers bool
}

// writeShared writes what other hosts act on. Without the lock, that is only a notice.
func (f *Fleet) writeShared(t *Tx, changes *Changes) write {
	return func(ctx context.Context, tx *sql.Tx) error {
		if t.locked {
			wakes, err := t.writeFollowers(changes)
			if err == nil {
				err = f.insertJobs(ctx, tx, append(wakes, changes.Jobs...))
			}
			if err == nil {
				err = t.writePlacements(changes)
			}
			if err != nil {
				return err
			}
		}
		return f.announce(ctx, tx, ChangeNotice{Topics: changes.featureTopics(), Shared: f.changesShared(t, changes)})
	}
}

func (t *Tx) writePlacements(changes *Changes) (err error) {
	for name, state := range changes.Sessions {
		switch claim, _ := state.Claim(); {
		case state.SeeksHost():
			_, err = t.tx.ExecContext(t.ctx, `INSERT INTO placements (session, since, record) VALUES ($1, $2, $3)
				ON CONFLICT (session) DO UPDATE SET since = excluded.since, record = excluded.record`, name, cmp.Or(claim.Since, state.CreatedAt).UnixMicro(), jsonOf(state.Need))
		case t.Unplaced:
			_, err = t.tx.ExecContext(t.ctx, `DELETE FROM placements WHERE session = $1`, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followers returns the messages that wait for another.
func (c *Changes) followers() (waiting []*session.Message) {
	for _, message := range c.Messages {
		if message.Open() && message.Awaits {
			waiting = append(waiting, message)
		}
	}
	return waiting
}

// ended returns the ids of the messages whose followers should look at them.
func (c *Changes) ended() (ids []string) {
	for id, message := range c.Messages {
		if !message.Open() {
			ids = append(ids, string(id))
		}
	}
	for _, id := range c.Awaited {
		ids = append(ids, string(id))
	}
	return ids
}

// writeFollowers returns a wake-up for each session that may wait for a message which has ended. A new follower
// gets one too, since its message may have ended since the transaction read it.
func (t *Tx) writeFollowers(changes *Changes) (wakes []Job, err error) {
	var awaited, sessions []string
	for _, message := range changes.followers() {
		awaited, sessions = append(awaited, string(message.After)), append(sessions, message.Session)
	}
	ended := changes.ended()
	if len(awaited)+len(ended) == 0 {
		return nil, nil
	}
	names, err := collect(t.ctx, t.tx, oneColumn[string], `WITH
		woken AS (DELETE FROM followers WHERE message = ANY ($1) RETURNING session),
		added AS (INSERT INTO followers (message, session) SELECT * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING RETURNING session)
		SELECT session FROM woken UNION SELECT session FROM added`, ended, awaited, sessions)
	for _, name := range names {
		wakes = append(wakes, Job{Args: WakeJob{Session: name}})
	}
	return wakes, err
}

// A Placement is a session that wants a turn and has no host.
type Placement struct {
	Session string
	Since   time.Time
	Need    placement.Need
}

// Placements yields the sessions that wait for a host, oldest first. It reads them page by page.
func (s *Store) Placements(ctx context.Context) iter.Seq2[Placement, error] {
	type row struct {
		Placement
		since int64
	}
	return func(yield func(Placement, error) bool) {
		for last, limit := (row{}), 8; ; limit *= 4 {
			page, err := collect(ctx, s.readers, func(r *row) []any { return []any{&r.Session, &r.since, jsonOf(&r.Need)} },
				`SELECT session, since, record FROM placements WHERE (since, session) > ($1, $2) ORDER BY since, session LIMIT $3`, last.since, last.Session, limit)
			if err != nil {
				yield(Placement{}, err)
				return
			}
			for _, last = range page {
				if last.Since = time.UnixMicro(last.since).UTC(); !yield(last.Placement, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
		}
	}
}
