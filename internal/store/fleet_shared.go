package store

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// totalsKept is well above the number of budgets that one host spends from at a time.
const totalsKept = 4096

// Shared is a host's copy of the state that all hosts share. It may be out of date, and then a commit that
// goes by it fails with [ErrStale]. Nothing in it may be changed. On one machine it has only Hosts.
type Shared struct {
	// Version covers Holds, Settings, Revoked, and the hosts' terms, standings and probes.
	Version int64
	// Digest covers what Version does not and a host must still hear of: the hosts' profiles, and whose lease is over.
	Digest   int64
	Hosts    Hosts
	Holds    map[string]account.Holds
	Settings drover.ContinueSettings
	Revoked  []drover.TokenID
	// Days has the totals from two days ago on.
	Days Days
	// Unplaced is set if any session waits for a host.
	Unplaced bool

	// totals has those that transactions have read since the copy was made.
	totals map[TotalKey]budget.Total
}

const selectDigest = `(SELECT coalesce(sum(hashtext(record) + (NOT away AND lease_until <= ` + nowMicro + `)::integer::bigint), 0)::bigint FROM hosts)`

const selectShared = `json_build_object(
	'Version', (SELECT version FROM shared),
	'Digest', ` + selectDigest + `,
	'Hosts', (` + selectHosts + `),
	'Holds', (SELECT json_object_agg(account, record::json) FROM holds),
	'Settings', (SELECT record::json FROM settings WHERE name = 'continue'),
	'Revoked', (SELECT json_agg(id) FROM tokens WHERE record LIKE '%"revokedAt":"%'),
	'Days', (SELECT json_agg(json_build_object('Day', day, 'Account', account, 'Spent', record::json))
		FROM ` + everyDay + ` WHERE day >= to_char(now() - interval '2 days', 'YYYY-MM-DD')),
	'Unplaced', EXISTS (SELECT FROM placements))`

func sharedColumns(s *Shared) []any {
	s.Settings, s.Days, s.totals = defaultContinueSettings, Days{}, map[TotalKey]budget.Total{}
	return []any{jsonOf(s)}
}

// UnmarshalJSON adds up a list of parts.
func (d Days) UnmarshalJSON(data []byte) error {
	var parts []dayPart
	err := json.Unmarshal(data, &parts)
	d.add(parts)
	return err
}

// readShared replaces this host's copy. After [ErrFenced] the term is over.
func (f *Fleet) readShared(ctx context.Context, db querier) error {
	f.outdated.Store(false)
	shared, err := first(collect(ctx, db, sharedColumns, `SELECT `+selectShared))
	if err != nil {
		f.outdated.Store(true)
		return err
	}
	if self := shared.Hosts.Named(f.Host); self.Fence != f.fence || self.Away || self.Lapsed {
		f.Sever()
		return ErrFenced
	}
	f.shared.Store(&shared)
	return nil
}

// keepUp compares this host's copy with a pulse, beside the transactions. It reads a new one only if they
// differ, since that grows with the number of hosts. It reports whether they did.
func (f *Fleet) keepUp(ctx context.Context, seen Shared) (changed bool) {
	old := f.shared.Load()
	if old == nil || seen.Version < old.Version {
		return false
	}
	next, changed := *old, seen.Version != old.Version || seen.Digest != old.Digest
	if next.Unplaced = seen.Unplaced; changed {
		var err error
		if next, err = first(collect(ctx, f.pulse, sharedColumns, `SELECT `+selectShared)); err != nil {
			f.outdated.Store(true)
			return true
		}
	}
	if !f.shared.CompareAndSwap(old, &next) && changed {
		f.outdated.Store(true)
	}
	return changed
}

// noteOwn brings the copy up to date with a commit of this host.
func (f *Fleet) noteOwn(t *Tx, changes *Changes) {
	if t.locked {
		f.outdated.Store(true)
		return
	}
	old := f.shared.Load()
	if maps.Copy(old.totals, changes.Totals); len(old.totals) > totalsKept {
		clear(old.totals)
	}
	if len(changes.Days) > 0 {
		next := *old
		next.Days = maps.Clone(old.Days)
		maps.Copy(next.Days, changes.Days)
		f.shared.CompareAndSwap(old, &next)
	}
}
