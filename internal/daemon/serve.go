// Package daemon is the life of the process that owns a store: serving, being
// started by a command, and being stopped.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/api"
	"github.com/drover-sh/drover/internal/backup"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/launch"
	"github.com/drover-sh/drover/internal/metrics"
	"github.com/drover-sh/drover/internal/prune"
	"github.com/drover-sh/drover/internal/store"
)

const (
	// herdLimit is far longer than the keepers of a dead daemon need.
	herdLimit = 30 * time.Second
	// drainLimit is how long clients get to read their last answers.
	drainLimit  = time.Second
	windUpLimit = time.Minute
	// linger is about what the commit that it saves would take.
	linger    = time.Millisecond
	tendEvery = 5 * time.Second
)

// Options are what a daemon serves.
type Options struct {
	Home home.Home
	Log  *slog.Logger
	// TCP has the flags, which outrank the file. If they cannot be served, the
	// daemon does not start.
	TCP config.TCP
	// Ready is called once the API answers.
	Ready func(drover.Daemon)
	// WrapStore, if set, comes between the engine and its store. The crash test
	// dies there.
	WrapStore func(engine.Store) engine.Store

	// ephemeral serves one command: no port, no chat, no approvals and no work left open.
	ephemeral bool
}

// Serve runs the daemon of a home until ctx ends or a client stops it.
func Serve(ctx context.Context, opts Options) error {
	h := opts.Home
	keepFilesFromChildren()
	if err := h.Create(); err != nil {
		return err
	}
	// Never two daemons on one store.
	lock, err := lockDaemon(h)
	if err != nil {
		return err
	}
	defer lock.Close()

	// Never two agents on one session: the last daemon's must be gone first.
	herdCtx, cancel := context.WithTimeout(ctx, herdLimit)
	herd, err := proc.OpenHerd(herdCtx, h.AgentsLock())
	cancel()
	if err != nil {
		return startError("cannot make sure that the last daemon's agents are gone", err)
	}
	defer herd.Close()

	db, err := store.Open(ctx, h.Store())
	if err != nil {
		return startError("cannot open "+h.Store(), err)
	}
	defer db.Close()

	if err := backup.Settle(ctx, db, time.Now(), opts.Log); err != nil {
		return startError("cannot load "+h.Store(), err)
	}

	measured := metrics.New(db)
	engineOpts := engine.Options{
		Store: measured, Config: config.NewKeptFile(h.Config, h.GoodConfig()), Adapters: launch.RealAdapter, Herd: herd,
		EnvDir: h.Environments(), Env: agentEnvironment(), Home: h, Log: opts.Log, Unattended: opts.ephemeral, Linger: linger,
	}
	if opts.WrapStore != nil {
		engineOpts.Store = opts.WrapStore(measured)
	}
	parts, err := openServices(ctx, db, engineOpts)
	if err != nil {
		return startError("cannot load "+h.Store(), err)
	}
	defer parts.reviews.Close()
	parts.upkeep = api.Upkeep{
		Metrics: measured, Pruner: prune.New(prune.Options{Engine: parts.engine, Store: db, Home: h, Env: engineOpts.Env, Log: opts.Log}),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return serveEngine(ctx, parts, newFront(opts, parts, engineOpts.Config, herd, stop), opts)
}

// agentEnvironment leaves out a client's credentials, with which an agent could
// pass for their holder on TCP.
func agentEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "DROVER_TOKEN=") || strings.HasPrefix(variable, "DROVER_URL=")
	})
}

func startError(what string, err error) error {
	advice := "check that it is yours and whole, or set DROVER_HOME to another folder"
	switch {
	case errors.Is(err, store.ErrNewerStore):
		advice = "upgrade drover, and the store stays as it is until then"
	case store.IsFull(err):
		advice = "the disk is full, so free some space"
	case errors.Is(err, context.DeadlineExceeded):
		advice = "look for a `drover keeper` process that is stuck, then try again"
	}
	return fmt.Errorf("%s: %w; %s", what, err, advice)
}

func serveEngine(ctx context.Context, parts *services, front *front, opts Options) error {
	h, log := opts.Home, opts.Log
	defer front.close(ctx)
	if _, err := front.tcp.refresh(); err != nil && opts.TCP != (config.TCP{}) {
		return err
	}
	if err := os.Remove(h.StopMark()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return startError("cannot use "+h.Dir, err)
	}
	if err := front.listenOnSocket(); err != nil {
		return startError("cannot listen on "+h.Socket(), err)
	}

	stopServices := parts.start(ctx)
	info := front.describe()
	log.Info("daemon started", "pid", info.PID, "version", info.Version, "socket", info.Socket)
	opts.Ready(info)
	tend(ctx, h, log, front)

	// The mark comes first, so that no client mistakes what follows for a crash.
	log.Info("daemon stopping")
	if err := markStopped(h); err != nil {
		log.Warn("cannot mark the stop as deliberate", "error", err)
	}
	if opts.ephemeral {
		if err := parts.windUp(ctx); err != nil {
			log.Warn("not all was wound up", "error", err)
		}
	}
	stopServices()
	_ = os.Remove(h.Socket()) // The next daemon replaces one that is left.
	log.Info("daemon stopped")
	return nil
}

// tend keeps the daemon reachable until ctx ends. A cleaner of /tmp may take
// the socket, and with the store deleted there is nothing left to serve.
func tend(ctx context.Context, h home.Home, log *slog.Logger, front *front) {
	original, _ := os.Stat(h.Store())
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if current, err := os.Stat(h.Store()); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(original, current) {
			log.Error("the store was deleted")
			return
		}
		if _, err := os.Stat(h.Socket()); errors.Is(err, fs.ErrNotExist) {
			log.Warn("the socket was deleted", "listenError", front.listenOnSocket())
		}
		_, _ = front.tcp.refresh() // It logs what is new.
	}
}
