package store

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/rules/placement"
)

// FleetChanges are the part of [Changes] that only a fleet has.
type FleetChanges struct {
	Load      *Load
	Standings map[string]Standing
	Jobs      []Job
	// Awaited has messages that have not changed, and whose followers should look at them again.
	Awaited []drover.MessageID
	// heads has the ends of the trails that the events extend. Reading them all at once saves round trips.
	heads trailHeads
}

func (f *Fleet) write(t *Tx, changes *Changes) error {
	if err := writeStandings(t.ctx, t.tx, changes.Standings); err != nil {
		return err
	}
	if err := t.writePlacements(changes); err != nil {
		return err
	}
	wakes, err := t.writeFollowers(changes)
	if err != nil {
		return err
	}
	return f.insertJobs(t.ctx, t.tx, append(wakes, changes.Jobs...))
}

func (t *Tx) writePlacements(changes *Changes) (err error) {
	for name, state := range changes.Sessions {
		switch claim, _ := state.Claim(); {
		case state.SeeksHost():
			_, err = t.tx.ExecContext(t.ctx, `INSERT INTO placements (session, since, record) VALUES ($1, $2, $3)
				ON CONFLICT (session) DO UPDATE SET since = excluded.since, record = excluded.record`, name, claim.Since.UnixMicro(), jsonOf(state.Need))
		case state.Need != nil && t.Unplaced:
			_, err = t.tx.ExecContext(t.ctx, `DELETE FROM placements WHERE session = $1`, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const insertFollower = `INSERT INTO followers (message, session) VALUES ($1, $2) ON CONFLICT DO NOTHING`

// writeFollowers returns a wake-up for each session that may wait for a message which has ended.
func (t *Tx) writeFollowers(changes *Changes) (wakes []Job, err error) {
	var ended []string
	for id, message := range changes.Messages {
		if !message.Open() {
			ended = append(ended, string(id))
		} else if message.Awaits {
			t.Followed = true
			if _, err := t.tx.ExecContext(t.ctx, insertFollower, string(message.After), message.Session); err != nil {
				return nil, err
			}
		}
	}
	for _, id := range changes.Awaited {
		ended = append(ended, string(id))
	}
	if len(ended) == 0 || !t.Followed {
		return nil, nil
	}
	names, err := collect(t.ctx, t.tx, oneColumn[string], `DELETE FROM followers WHERE message = ANY ($1) RETURNING session`, ended)
	for _, name := range names {
		wakes = append(wakes, Job{Args: WakeJob{Session: name}})
	}
	return wakes, err
}

func (t *Tx) trailHeads(events []drover.Event) (trailHeads, error) {
	heads := trailHeads{}
	for _, event := range events {
		if audit.Keeps(event) {
			heads[event.Session] = audit.Head{}
		}
	}
	if len(heads) == 0 {
		return heads, nil
	}
	type row struct {
		session string
		audit.Head
	}
	rows, err := collect(t.ctx, t.tx, func(r *row) []any { return []any{&r.session, &r.Length, &r.Hash} },
		`SELECT name, seq, hash FROM unnest($1::text[]) name, LATERAL (SELECT seq, hash FROM trail WHERE session = name ORDER BY seq DESC LIMIT 1) head`,
		slices.Collect(maps.Keys(heads)))
	for _, r := range rows {
		heads[r.session] = r.Head
	}
	return heads, err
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
