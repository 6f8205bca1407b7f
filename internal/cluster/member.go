// Package cluster makes a daemon one host of several. PostgreSQL decides who may write and when a lease
// is over, and River hands work out. This package keeps the lease, and passes jobs, notices and orders
// to the engine. An order is a request that one host passes to another.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// retryEvery is the pause before a database that is away is tried again.
const retryEvery = 250 * time.Millisecond

// Options are what a host joins with.
type Options struct {
	Settings config.Fleet
	Config   *config.File
	// Tracker must have no agent alive.
	Tracker *proc.Tracker
	// Env is where agents are looked for.
	Env []string
	Log *slog.Logger
}

// A Member is this host for one term, which lasts from joining the fleet until the lease ends.
type Member struct {
	Store *store.Store
	// Fleet is the cluster for the engine of this term.
	Fleet *engine.Fleet
	// AuditKey and TokenKey are the fleet's.
	AuditKey, TokenKey *keys.Key

	opts Options
	db   *store.Fleet
	// running is set once the engine has the Fleet.
	running atomic.Bool
	// hosts is the list that the last renewal of the lease read.
	hosts atomic.Pointer[store.Hosts]
	// ordered is signalled when this host may have new orders.
	ordered wakeup.Signal
	// replies has a signal for each order that this host has given and waits for.
	replies sync.Map

	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup
}

// Join begins a term, and keeps its lease until [Member.Close].
func Join(ctx context.Context, opts Options) (*Member, error) {
	db, err := store.OpenPostgres(ctx, DatabaseOf(opts.Settings))
	if err != nil {
		return nil, err
	}
	m := &Member{Store: db.Store, opts: opts, db: db, ordered: wakeup.New()}
	m.Fleet = engine.NewFleet(db, m)
	defer context.AfterFunc(ctx, m.db.Sever)()
	m.AuditKey, err = m.key(ctx, keys.Audit)
	if err == nil {
		m.TokenKey, err = m.key(ctx, keys.Token)
	}
	var asked time.Time
	if err == nil {
		asked, err = m.claimName(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Store.Close())
	}
	m.opts.Tracker.Lease(m.endOfLease(asked))
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.stopRenewing = stop
	m.renewing.Go(func() { m.keepLease(life, asked) })
	return m, nil
}

// DatabaseOf returns the database that the settings name.
func DatabaseOf(settings config.Fleet) store.Database {
	return store.Database{URL: settings.Database, Host: settings.Name, Lease: settings.Lease}
}

func (m *Member) key(ctx context.Context, purpose string) (*keys.Key, error) {
	pem, err := keys.Fresh()
	if err == nil {
		pem, err = m.db.SigningKey(ctx, purpose, pem)
	}
	if err != nil {
		return nil, err
	}
	key, err := keys.Of(pem)
	if err != nil {
		return nil, fmt.Errorf("read the fleet's %s key: %w", purpose, err)
	}
	return key, nil
}

// Run works until ctx ends.
func (m *Member) Run(ctx context.Context) {
	m.running.Store(true)
	var running sync.WaitGroup
	running.Go(func() { m.persist(ctx, m.workJobs) })
	running.Go(func() { m.persist(ctx, m.listen) })
	running.Go(func() { m.Fleet.Poll(ctx) })
	m.serveOrders(ctx, &running)
	running.Wait()
}

func (m *Member) listen(ctx context.Context) error {
	return m.db.Listen(ctx, func(notice store.ChangeNotice) {
		if waiting, found := m.replies.Load(notice.Reply); found {
			waiting.(wakeup.Signal).Notify()
		}
		m.Fleet.Hear(notice)
	})
}

// persist repeats some work until it succeeds or ctx ends.
func (m *Member) persist(ctx context.Context, work func(context.Context) error) {
	for {
		err := work(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !store.IsAway(err) { // keepLease logs an outage.
			m.opts.Log.Warn("cannot use the fleet's database", "error", err)
		}
		if sleep.For(ctx, retryEvery) != nil {
			return
		}
	}
}

// Lost is closed once the lease is lost. The store then refuses everything.
func (m *Member) Lost() <-chan struct{} { return m.db.Severed() }

// Close ends the term, and so must come after the last agent has gone.
func (m *Member) Close() error {
	m.stopRenewing()
	m.db.Sever()
	m.renewing.Wait()
	return m.Store.Close()
}
