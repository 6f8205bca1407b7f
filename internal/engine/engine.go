// Package engine runs the rules: load, step, commit, perform.
//
// One goroutine, the loop, takes every decision. It gathers the jobs that have
// arrived, steps their sessions, commits all their changes in one transaction,
// and only then performs their effects and answers their callers. So there are
// no session locks, and concurrent work shares a commit. Each agent process has
// a runner goroutine of its own, and reads go straight to the store.
//
// The engine knows sessions, messages, accounts and slots. A feature builds on it with
// [Engine.Update] and [Hooks], and gets no method of its own here.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/runner"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A Store keeps the engine's decisions. The loop reads through its transaction, and other goroutines
// read through these methods.
type Store interface {
	Begin(ctx context.Context, locked bool) (*store.Tx, error)
	Commit(ctx context.Context, changes *store.Changes) error

	Session(ctx context.Context, name string) (store.Session, error)
	SessionAlone(ctx context.Context, name string) (session.State, error)
	SessionsOpenTo(ctx context.Context, host string) ([]store.Session, error)
	Overview(ctx context.Context, settled int, all bool) ([]store.Session, error)
	CountSessions(ctx context.Context, all bool) (int, error)
	Message(ctx context.Context, id drover.MessageID) (*session.Message, error)
	MessageIDs(ctx context.Context, prefix string, limit int) ([]string, error)
	LatestMessages(ctx context.Context, name string, limit int) ([]*session.Message, error)
	RefusedSince(ctx context.Context, since time.Time) ([]*session.Message, error)
	LastBranch(ctx context.Context, name, branch string) (drover.Branch, error)
	Content(ctx context.Context, id drover.MessageID) (store.Content, error)
	Holds(ctx context.Context) (map[string]account.Holds, error)
	ContinueSettings(ctx context.Context) (drover.ContinueSettings, error)
	Approvals(ctx context.Context, prefix string, limit int) ([]drover.Approval, error)
	PendingApprovals(ctx context.Context) ([]drover.Approval, error)
	SpentSince(ctx context.Context, day string) (store.Days, error)
	Events(ctx context.Context, filter store.EventFilter, limit int) ([]drover.Event, error)
	EventsBefore(ctx context.Context, session string, cursor drover.Cursor, limit int) ([]drover.Event, error)
}

// Options are what an engine works with.
type Options struct {
	Store  Store
	Config *config.File
	// Cluster defaults to one machine.
	Cluster  Cluster
	Adapters launch.Adapters
	// Checkpoints may be nil, and then none are taken.
	Checkpoints *checkpoint.Store
	// Tracker may be nil. No agent of an earlier engine may be alive.
	Tracker *proc.Tracker
	// EnvDir keeps callers' environments, and Env is for sessions without one.
	EnvDir string
	Env    []string
	Home   home.Home
	Log    *slog.Logger
	// Unattended denies at once whatever would wait for a person.
	Unattended bool
	// Linger is how long an agent's events may wait for more to share its commit.
	Linger time.Duration
	// Now is the wall clock. It defaults to the system's.
	Now func() time.Time
}

// An Engine runs sessions. The API, the web page and the features all call it.
type Engine struct {
	// Cluster has the hosts that share the store.
	Cluster Cluster

	opts     Options
	envs     *envfile.Cache
	keyFiles keyFiles
	pastEnvs pastEnvs
	watchers watchers
	hooks    []Hooks
	routes   routes
	servers  map[string]server

	jobs chan *job
	// stopped is closed when the loop has returned.
	stopped chan struct{}
	// working is what [Engine.Working] reports, and workChanged is signalled when that changes.
	working     atomic.Bool
	workChanged wakeup.Signal
	// nudged asks for a batch, though there may be no job.
	nudged wakeup.Signal
	// drains counts the callers of [Engine.Drain] that hold work back.
	drains atomic.Int32
	// storeWarning is set from a commit that fails until one that succeeds.
	storeWarning atomic.Pointer[string]

	// Only the loop may use these.
	table   *table
	runners map[string]*runner.Runner
	// slotWaiters has a signal for each session that gave up its slot and waits to get one back.
	slotWaiters map[string]wakeup.Signal
	// trials has what this host found out about starting the sessions that have no host.
	trials map[trialKey]*trial
	// folderOps has, for each session, what cancels the operation that runs in its folder.
	folderOps    map[string]context.CancelFunc
	running      sync.WaitGroup
	shuttingDown bool
	storeFails   bool
	// takenUp is set once the first batch, which tells the sessions of the restart, has committed.
	takenUp bool
}

// New loads the open work. Nothing runs before [Engine.Run].
func New(ctx context.Context, opts Options) (*Engine, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	e := &Engine{
		Cluster:     cmp.Or[Cluster](opts.Cluster, &alone{}),
		opts:        opts,
		servers:     map[string]server{},
		nudged:      wakeup.New(),
		jobs:        make(chan *job),
		folderOps:   map[string]context.CancelFunc{},
		slotWaiters: map[string]wakeup.Signal{},
		trials:      map[trialKey]*trial{},
		stopped:     make(chan struct{}),
		workChanged: wakeup.New(),
		watchers:    watchers{open: map[drover.MessageID]struct{}{}, grown: wakeup.New()},
		table:       newTable(),
		runners:     map[string]*runner.Runner{},
	}
	e.Cluster.join(e)
	e.routes, e.table.host = e.newRoutes(), e.Cluster.Host()
	var err error
	if e.table.holds, err = opts.Store.Holds(ctx); err != nil {
		return nil, fmt.Errorf("read holds: %w", err)
	}
	if e.table.settings, err = opts.Store.ContinueSettings(ctx); err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	// Yesterday too, for a clock that is set back across midnight.
	if e.table.days, err = opts.Store.SpentSince(ctx, DayOf(e.Now().AddDate(0, 0, -1))); err != nil {
		return nil, fmt.Errorf("read daily totals: %w", err)
	}
	unsettled, err := opts.Store.SessionsOpenTo(ctx, e.table.host)
	if err != nil {
		return nil, fmt.Errorf("read sessions: %w", err)
	}
	var keepEnv []string
	for _, stored := range unsettled {
		switch owned := e.table.owns(stored.State); {
		case owned && stored.Busy():
			e.load(stored)
		case owned && stored.Paused():
		case stored.Busy() && stored.Host == "":
			// It may have been sent here, and then keeps its environment in case it comes back.
			e.table.strays[stored.Name] = struct{}{}
		default:
			continue
		}
		keepEnv = append(keepEnv, stored.Name)
	}
	if e.envs, err = envfile.OpenCache(opts.EnvDir, keepEnv, opts.Log); err != nil {
		return nil, fmt.Errorf("open the environments' folder: %w", err)
	}
	return e, nil
}

func (e *Engine) load(stored store.Session) {
	e.table.put(stored.State, e.Now())
	e.table.noteDowntime(stored, e.table.holds[accountOf(e.config(), stored.State)])
	e.keyFiles.read(e.config(), stored.Agent)
	for _, message := range stored.Queue {
		e.table.noteFollower(message)
	}
	if stored.UpdatedAt.After(e.table.clock) {
		e.table.clock = stored.UpdatedAt
	}
}

// Working reports whether any work is open that can go on without a person at
// this machine. changed is signalled when that may differ, and has one reader.
func (e *Engine) Working() (working bool, changed <-chan struct{}) {
	return e.working.Load(), e.workChanged
}

// Now is the time that decisions go by. It is wall-clock time only, since a deadline must pass while a laptop sleeps.
func (e *Engine) Now() time.Time { return e.opts.Now().UTC().Truncate(time.Microsecond) }

// config returns the last good settings. Only sending reports a bad file.
func (e *Engine) config() config.Config {
	cfg, _ := e.opts.Config.Load()
	if e.opts.Unattended {
		cfg.ApprovalTimeout = 0
	}
	return cfg
}
