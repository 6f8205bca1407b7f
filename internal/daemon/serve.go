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
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	// trackerLimit is far longer than the keepers of a dead daemon need.
	trackerLimit = 30 * time.Second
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
	// Fleet has the flags too.
	Fleet config.Fleet
	// Env is what agents get when no caller gives an environment. If nil, it is this process's.
	Env []string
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
	removeExpiredHomes(h)

	// Never two agents on one session: the last daemon's must be gone first.
	trackerCtx, cancel := context.WithTimeout(ctx, trackerLimit)
	tracker, err := proc.OpenTracker(trackerCtx, h.AgentsLock())
	cancel()
	if err != nil {
		return startError("cannot make sure that the last daemon's agents are gone", err)
	}
	defer tracker.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d := &daemon{Options: opts, tracker: tracker, config: config.NewKeptFile(h.Config, h.GoodConfig()), checkpoints: checkpoint.New(h)}
	if err := errors.Join(durable.Sweep(h.Checkouts()), d.checkpoints.RemoveDrafts()); err != nil {
		d.Log.Warn("cannot remove the files that the last daemon was writing", "error", err)
	}
	if d.Fleet, err = d.fleetSettings(); err != nil {
		return err
	}
	d.config.FixFleet(d.Fleet)
	first, err := d.openTerm(ctx)
	if err != nil {
		return d.explain(err)
	}
	d.front = newFront(d, stop)
	return d.serve(ctx, first)
}

// A daemon is what outlasts a term.
type daemon struct {
	Options
	tracker     *proc.Tracker
	config      *config.File
	front       *front
	checkpoints *checkpoint.Store
}

// agentEnvironment leaves out a client's credentials, with which an agent could
// pass for their holder on TCP, and the database's.
func (d *daemon) agentEnvironment() []string {
	env := slices.Clone(d.Env)
	if env == nil {
		env = os.Environ()
	}
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "DROVER_TOKEN" || name == "DROVER_URL" || name == config.DatabaseVariable || d.inFleet() && name == "PGPASSWORD"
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
		advice = "look for a process named \"drover keeper\" that is stuck, then try again"
	}
	return fmt.Errorf("%s: %w; %s", what, err, advice)
}

func (d *daemon) listen() error {
	h := d.Home
	if _, err := d.front.tcp.refresh(); err != nil && d.TCP != (config.TCP{}) {
		return err
	}
	if err := os.Remove(h.StopMark()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return startError("cannot use "+h.Dir, err)
	}
	if err := d.front.listenOnSocket(); err != nil {
		return startError("cannot listen on "+h.Socket(), err)
	}
	return nil
}

func (d *daemon) serve(ctx context.Context, first *term) error {
	h, log := d.Home, d.Log
	d.front.show(first.services)
	if err := d.listen(); err != nil {
		d.front.close(ctx)
		first.close()
		return err
	}

	life, end := context.WithCancel(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancel(ctx)
	var last *term
	var fault error
	var terms sync.WaitGroup
	terms.Go(func() {
		defer fail()
		last, fault = d.serveTerms(life, first)
	})
	info := d.front.describe()
	log.Info("daemon started", "pid", info.PID, "version", info.Version, "socket", info.Socket)
	d.Ready(info)
	d.tend(ctx)

	// The mark comes first, so that no client mistakes what follows for a crash.
	log.Info("daemon stopping")
	if err := markStopped(h); err != nil {
		log.Warn("cannot mark the stop as deliberate", "error", err)
	}
	if d.ephemeral {
		if err := first.windUp(ctx); err != nil {
			log.Warn("not all was wound up", "error", err)
		}
	}
	end()
	terms.Wait()
	_ = os.Remove(h.Socket()) // The next daemon replaces one that is left.
	log.Info("daemon stopped")
	d.front.close(ctx)
	last.close()
	return fault
}

// tend keeps the daemon reachable until ctx ends. A cleaner of /tmp may take
// the socket, and with the store deleted there is nothing left to serve.
func (d *daemon) tend(ctx context.Context) {
	h, log, front, vital := d.Home, d.Log, d.front, d.Home.Store()
	if d.inFleet() {
		vital = h.DaemonLock()
	}
	original, _ := os.Stat(vital)
	for sleep.For(ctx, tendEvery) == nil {
		if current, err := os.Stat(vital); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(original, current) {
			log.Error("the store was deleted", "path", vital)
			return
		}
		if _, err := os.Stat(h.Socket()); errors.Is(err, fs.ErrNotExist) {
			log.Warn("the socket was deleted", "listenError", front.listenOnSocket())
		}
		_, _ = front.tcp.refresh() // It logs what is new.
	}
}
