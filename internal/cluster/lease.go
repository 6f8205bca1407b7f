package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// longestBeat is the longest pause between two renewals of the lease. It also bounds how late a host
// notices a change whose notification was lost.
const longestBeat = 2 * time.Second

// endOfLease is when this host treats its lease as over. That is early enough for its agents to be gone
// before the database lets another host take over.
func (m *Member) endOfLease(asked time.Time) time.Time {
	lease := m.opts.Settings.Lease
	return asked.Add(lease - max(lease/6, proc.Grace+time.Second/2))
}

// claimName joins under the host's name. If a dead daemon holds that name, it waits for its lease to
// end. If a live one does, it fails.
func (m *Member) claimName(ctx context.Context) (asked time.Time, err error) {
	// The daemon's lock proves that no earlier daemon of this folder is alive. It proves nothing about a
	// copy of the folder, hence the boot id.
	instance := fmt.Sprintf("%x", sha256.Sum256([]byte(m.opts.Tracker.Secret()+bootID())))
	for seenAt := int64(0); ; {
		asked = time.Now()
		if err = m.db.Join(ctx, instance, m.profile()); !errors.Is(err, store.ErrNameInUse) {
			return asked, err
		}
		hosts, err := m.db.Hosts(ctx, "")
		if err != nil {
			return asked, err
		}
		if holder := hosts.Named(m.db.Host); seenAt == 0 {
			seenAt = holder.SeenAt
			m.opts.Log.Info("another daemon has this host's name; waiting to see whether it lives", "host", m.db.Host)
		} else if holder.SeenAt != seenAt {
			return asked, store.ErrNameInUse
		}
		if err := sleep.For(ctx, retryEvery); err != nil {
			return asked, err
		}
	}
}

func (m *Member) keepLease(ctx context.Context, asked time.Time) {
	until, beat := m.endOfLease(asked), min(m.opts.Settings.Lease/8, longestBeat)
	expiry := time.AfterFunc(time.Until(until), m.db.Sever)
	defer expiry.Stop()
	for wait, failing := time.Duration(0), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-m.Lost():
			return
		case <-time.After(wait):
		}
		asked = time.Now()
		pulse, err := m.renew(ctx, max(time.Until(until)/2, retryEvery))
		switch {
		case errors.Is(err, store.ErrFenced), time.Now().After(until):
			m.db.Sever()
		case err != nil:
			if !failing && ctx.Err() == nil {
				m.opts.Log.Warn("cannot renew the lease", "left", time.Until(until).Round(time.Second), "error", err)
			}
			wait, failing = retryEvery, true
		default:
			if failing {
				m.opts.Log.Info("the database is back")
			}
			until, wait, failing = m.endOfLease(asked), beat, false
			expiry.Reset(time.Until(until))
			m.opts.Tracker.Lease(until)
			m.heed(ctx, pulse)
		}
	}
}

// renew gives up in time for another try on a new connection.
func (m *Member) renew(ctx context.Context, patience time.Duration) (store.Pulse, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return m.db.Renew(ctx, m.profile())
}

// heed acts on what a renewal has learned, in case a job or a notification was lost.
func (m *Member) heed(ctx context.Context, pulse store.Pulse) {
	m.hosts.Store(&pulse.Hosts)
	lapsed := slices.ContainsFunc(pulse.Hosts, func(host store.Host) bool { return host.Lapsed && !host.Away })
	if lapsed {
		m.renewing.Go(func() { _ = m.db.Evict(ctx) }) // The next beat tries again.
	}
	if m.running.Load() && (lapsed || pulse.Due) {
		m.Fleet.Nudge()
	}
	m.renewing.Go(func() { _ = m.db.SettleDays(ctx) }) // What is left still counts.
	m.ordered.Notify()
}
