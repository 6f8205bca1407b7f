package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/cluster"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/ops/backup"
	"github.com/drover-sh/drover/internal/ops/metrics"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// rejoinEvery is the pause between two tries at a database that is away.
const rejoinEvery = 500 * time.Millisecond

// A term is a store with all that runs on it. One machine has a single term. A host in
// a fleet has one for each lease, and begins the next as a new daemon would.
type term struct {
	*services
	// lost is nil on one machine.
	lost       <-chan struct{}
	closeStore func() error
}

func (d *daemon) openTerm(ctx context.Context) (_ *term, err error) {
	h := d.Home
	opts := engine.Options{
		Config: d.config, Adapters: launch.RealAdapter, Tracker: d.tracker, Checkpoints: d.checkpoints,
		EnvDir: h.Environments(), Env: d.agentEnvironment(), Home: h, Log: d.Log, Unattended: d.ephemeral, Linger: linger,
	}
	t, signers := &term{}, signers{token: keys.At(h.Keys(), keys.Token), audit: keys.At(h.Keys(), keys.Audit)}
	var db *store.Store
	var member *cluster.Member
	if d.inFleet() {
		if member, err = cluster.Join(ctx, cluster.Options{Settings: d.Fleet, Config: d.config, Tracker: d.tracker, Env: opts.Env, Log: d.Log}); err != nil {
			return nil, err
		}
		db, opts.Cluster, t.lost, t.closeStore = member.Store, member.Fleet, member.Lost(), member.Close
		signers.token, signers.audit = member.TokenKey, member.AuditKey
		if _, err := os.Stat(h.Store()); err == nil && HostOf(h) == "" {
			d.Log.Warn("this home's own records and open work are not in the fleet; `drover host import` copies them into an empty database", "store", h.Store())
		}
		err = markAsHost(h, d.Fleet.Name)
	} else {
		if db, err = store.Open(ctx, h.Store()); err != nil {
			return nil, err
		}
		t.closeStore = db.Close
		err = backup.Settle(ctx, db, time.Now(), d.Log)
	}

	measured := metrics.New(db)
	if opts.Store = measured; d.WrapStore != nil {
		opts.Store = d.WrapStore(measured)
	}
	if err == nil {
		t.services, err = openServices(ctx, db, opts, signers)
	}
	if err != nil {
		_ = t.closeStore() // The first error says more.
		return nil, err
	}
	t.Metrics = measured
	if member != nil {
		t.all = append(t.all, member)
		d.Log.Info("joined the fleet", "host", d.Fleet.Name)
	}
	return t, nil
}

func (t *term) close() {
	t.Reviews.Close()
	_ = t.closeStore() // All that was acknowledged is on disk.
}

// serveTerms returns the last, which it has stopped and not closed. Between two terms
// the old one answers every request with the database's absence.
func (d *daemon) serveTerms(ctx context.Context, current *term) (*term, error) {
	for {
		stop := current.start(ctx)
		select {
		case <-ctx.Done():
		case <-current.lost:
			d.Log.Error("the lease is lost, so the agents are ended; their work goes on once the database is back")
		}
		stop()
		next, err := d.rejoin(ctx)
		if next == nil {
			return current, err
		}
		d.front.show(next.services)
		current.close()
		current = next
	}
}

// rejoin returns neither a term nor an error once ctx has ended.
func (d *daemon) rejoin(ctx context.Context) (*term, error) {
	for told := ""; ctx.Err() == nil; _ = sleep.For(ctx, rejoinEvery) {
		next, err := d.openTerm(ctx)
		switch {
		case err == nil:
			return next, nil
		case errors.Is(err, store.ErrNameInUse), errors.Is(err, store.ErrNewerStore):
			return nil, d.explain(err)
		case ctx.Err() == nil && d.explain(err).Error() != told:
			// Anything else may pass, as in a failover, or be mended while this host waits.
			told = d.explain(err).Error()
			d.Log.Warn("cannot join again yet", "error", told)
		}
	}
	return nil, nil
}

func (d *daemon) explain(err error) error {
	if d.inFleet() {
		return cluster.Explain(d.Fleet, err)
	}
	return startError("cannot open "+d.Home.Store(), err)
}
