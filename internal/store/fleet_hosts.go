package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
)

var (
	// ErrNameInUse means that another daemon holds a lease under the host's name.
	ErrNameInUse = errors.New("the name is in use")
	// ErrFenced means that the host's term is over.
	ErrFenced = fmt.Errorf("%w: this host has lost its lease", ErrAway)
)

// A Host is a member of the fleet, as the database last recorded it.
type Host struct {
	Name string `json:"name"`
	// Fence goes up each time the host joins, so that a write from an earlier term is refused.
	Fence int64 `json:"fence"`
	Standing
	// Lapsed is set if its lease is over, though it may not be marked away yet.
	Lapsed  bool    `json:"lapsed"`
	SeenAt  int64   `json:"seen_at"`
	Load    Load    `json:"load"`
	Profile Profile `json:"record"`
}

// Standing is the part of a host's record that other hosts may change.
type Standing struct {
	// Away is set once its agents are surely gone, and its sessions know that.
	Away     bool `json:"away"`
	Draining bool `json:"draining"`
	Retired  bool `json:"retired"`
}

// A Profile is what a host says of itself with each renewal.
type Profile struct {
	Labels  drover.Labels `json:"labels"`
	Agents  []string      `json:"agents"`
	Slots   int           `json:"slots"`
	Version string        `json:"version"`
	// Shared has the value of each setting that all hosts should agree on.
	Shared map[string]string `json:"shared,omitempty"`
}

// Load is what a host says of itself with each commit.
type Load struct {
	Turns int `json:"turns"`
	// Probes are the held accounts that its turns try.
	Probes []string `json:"probes,omitempty"`
}

// View returns the host as people see it.
func (h Host) View() drover.Host {
	view := drover.Host{
		Name: h.Name, State: drover.HostUp, Labels: h.Profile.Labels, Agents: append([]string{}, h.Profile.Agents...),
		Running: h.Load.Turns, Slots: h.Profile.Slots, Version: h.Profile.Version, SeenAt: time.UnixMicro(h.SeenAt).UTC(),
	}
	switch {
	case h.Retired:
		view.State, view.Running = drover.HostRetired, 0
	case h.Away || h.Lapsed:
		view.State, view.Running = drover.HostAway, 0
	case h.Draining:
		view.State = drover.HostDraining
	}
	return view
}

// Hosts are in the order of their names.
type Hosts []Host

// Named returns a host, or one that is away if there is none of that name.
func (hosts Hosts) Named(name string) Host {
	for _, host := range hosts {
		if host.Name == name {
			return host
		}
	}
	return Host{Standing: Standing{Away: true}}
}

// Views returns them as people see them.
func (hosts Hosts) Views() []drover.Host {
	views := make([]drover.Host, len(hosts))
	for i, host := range hosts {
		views[i] = host.View()
	}
	return views
}

const selectHosts = `SELECT coalesce(json_agg(h ORDER BY name), '[]') FROM (
	SELECT name, fence, away, draining, retired, lease_until <= ` + nowMicro + ` AS lapsed, seen_at, load::json, record::json FROM hosts) h`

// Hosts reads one host, or with "" all of them.
func (f *Fleet) Hosts(ctx context.Context, only string) (Hosts, error) {
	if only == "" {
		return first(collect(ctx, f.Store.readers, wholeRecord[Hosts], selectHosts))
	}
	return first(collect(ctx, f.Store.readers, wholeRecord[Hosts], selectHosts+` WHERE name = $1`, only))
}

// Join begins a term. instance must differ between any two daemons that could be alive at once. All
// agents of this instance's earlier terms must have ended.
func (f *Fleet) Join(ctx context.Context, instance string, profile Profile) error {
	// An earlier term may have frozen with a lock.
	if err := f.Evict(ctx); err != nil {
		return err
	}
	tx, err := f.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
	if _, err := tx.ExecContext(ctx, takeLock); err != nil {
		return err
	}
	f.fence, err = first(collect(ctx, tx, oneColumn[int64], `
		INSERT INTO hosts (name, fence, instance, away, draining, retired, seen_at, lease_until, turn, load, record)
		VALUES ($1, 1, $2, false, false, false, `+nowMicro+`, `+nowMicro+` + $3, 0, '{}', $4)
		ON CONFLICT (name) DO UPDATE SET fence = hosts.fence + 1, instance = excluded.instance, away = false, retired = false, turn = 0,
			seen_at = excluded.seen_at, lease_until = excluded.lease_until, load = excluded.load, record = excluded.record
		WHERE hosts.away OR hosts.lease_until <= excluded.seen_at OR hosts.instance = excluded.instance
		RETURNING fence`, f.Host, instance, f.Lease.Microseconds(), jsonOf(&profile)))
	if errors.Is(err, ErrNotFound) {
		return ErrNameInUse
	} else if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM orders WHERE host = $1`, f.Host); err != nil {
		return err
	}
	f.unsettled.Store(true)
	return errors.Join(f.announce(ctx, tx, ChangeNotice{Shared: true}), tx.Commit())
}

// A Pulse is what a renewal learns of the rest of the fleet.
type Pulse struct {
	Hosts Hosts
	// Due is set if the engine has something to look at: a session without a host, or a change to what is shared.
	Due bool
}

// Renew extends the lease, or returns [ErrFenced]. It waits for no other host.
func (f *Fleet) Renew(ctx context.Context, profile Profile) (pulse Pulse, err error) {
	seen, err := first(collect(ctx, f.pulse, func(s *Shared) []any { return []any{&s.Version, &s.Digest, &s.Unplaced} },
		`UPDATE hosts SET seen_at = `+nowMicro+`, lease_until = `+nowMicro+` + $3, record = $4 WHERE `+inTerm+`
		RETURNING (SELECT version FROM shared), `+selectDigest+`, EXISTS (SELECT FROM placements)`, f.Host, f.fence, f.Lease.Microseconds(), jsonOf(&profile)))
	if err == nil {
		pulse.Due = f.keepUp(ctx, seen) || seen.Unplaced
		pulse.Hosts = cmp.Or(f.shared.Load(), &seen).Hosts
	}
	if errors.Is(err, ErrNotFound) {
		return pulse, ErrFenced
	} else if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		f.lines.closeAll() // If one connection died silently, as in a failover, so did the others.
	}
	return pulse, err
}

// inTerm picks the row of host $1, if its term $2 still lasts.
const inTerm = `name = $1 AND fence = $2 AND NOT away AND lease_until > ` + nowMicro

// Seize waits for the last commit of a host whose lease seems to be over, and reports whether it is.
func (t *Tx) Seize(host Host) (bool, error) {
	return orZero(first(collect(t.ctx, t, oneColumn[bool],
		`SELECT lease_until <= `+nowMicro+` FROM hosts WHERE name = $1 AND fence = $2 FOR UPDATE`, host.Name, host.Fence)))
}

// Evict ends the transactions that a host had open as its lease ran out. The timeout
// for idle ones misses a host that froze in the middle of a statement.
func (f *Fleet) Evict(ctx context.Context) error {
	_, err := f.side.ExecContext(ctx, `SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a JOIN hosts h ON a.application_name = $1 || h.name
		WHERE a.datname = current_database() AND a.usename = current_user AND NOT h.away AND h.lease_until <= `+nowMicro+`
			AND extract(epoch FROM a.xact_start) * 1000000 < h.lease_until`, connectionPrefix)
	return err
}

func writeStandings(ctx context.Context, tx *sql.Tx, standings map[string]Standing) error {
	for name, standing := range standings {
		_, err := tx.ExecContext(ctx, `UPDATE hosts SET away = $2, draining = $3, retired = $4 WHERE name = $1`,
			name, standing.Away, standing.Draining, standing.Retired)
		if err != nil {
			return err
		}
	}
	return nil
}

// SessionsOn reads a host's unsettled sessions, and for "" those that have no host.
func (s *Store) SessionsOn(ctx context.Context, host string) ([]Session, error) {
	return s.sessions(ctx, `WHERE (busy OR paused) AND host = $1`, host)
}

// SessionsOpenTo reads a host's unsettled sessions, and those that have no host.
func (s *Store) SessionsOpenTo(ctx context.Context, host string) ([]Session, error) {
	return s.sessions(ctx, `WHERE (busy OR paused) AND host IN ($1, '')`, host)
}

// UnclosedOn reads the first few of a host's sessions that are not closed, or are still busy.
func (s *Store) UnclosedOn(ctx context.Context, host string, limit int) ([]Session, error) {
	return s.sessions(ctx, `WHERE host = $1 AND (busy OR record NOT LIKE `+closedMark+`) ORDER BY name LIMIT $2`, host, limit)
}

// BusyOn counts the sessions with open work, by host.
func (f *Fleet) BusyOn(ctx context.Context) (map[string]int, error) {
	return first(collect(ctx, f.Store.readers, wholeRecord[map[string]int],
		`SELECT coalesce(json_object_agg(host, n), '{}') FROM (SELECT host, count(*) AS n FROM sessions WHERE busy GROUP BY host) counts`))
}

// StillUnplaced picks the sessions that have open work and no host.
func (s *Store) StillUnplaced(ctx context.Context, names []string) (map[string]bool, error) {
	return first(collect(ctx, s.readers, wholeRecord[map[string]bool],
		`SELECT coalesce(json_object_agg(name, true), '{}') FROM sessions WHERE name = ANY ($1) AND busy AND host = ''`, names))
}
