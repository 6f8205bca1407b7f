// Package runner drives one agent process for the engine.
package runner

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A Host is the engine, as a runner sees it.
type Host interface {
	Config() config.Config
	Now() time.Time
	// Draining reports whether new tool calls must wait.
	Draining() bool
	// Tell returns once some inputs for the session are committed.
	Tell(ctx context.Context, inputs ...session.Input)
	// Content reads what a message says.
	Content(ctx context.Context, id drover.MessageID) (store.Content, error)
	// Prepare readies the session's folder, or says why the agent cannot start there.
	Prepare(ctx context.Context) (Workspace, rejection.Cause)
	// Adjust lets features change how the agent is started.
	Adjust(launch *agent.Launch)
}

// A Workspace is where an agent runs, and with what.
type Workspace struct {
	Env     []string
	Sandbox confine.Sandbox
	Place   confine.Place
}

// Options are what a runner works with.
type Options struct {
	Host     Host
	Adapters launch.Adapters
	Tracker  *proc.Tracker
	Home     home.Home
	// Linger is how long an event may wait for more to share its commit.
	Linger time.Duration
	Log    *slog.Logger
}

// maxPending bounds how many inputs share a commit.
const maxPending = 256

// A Runner is the goroutine of one agent process. It performs the loop's
// effects, and reports what the agent does. It waits for each report to commit,
// so an agent can get no further ahead of the store than its pipe allows.
type Runner struct {
	opts Options
	host Host
	dir  string
	log  *slog.Logger
	// abortLaunch gives up on a start that is under way.
	abortLaunch context.CancelFunc
	kill        context.CancelFunc
	// flushingSince is set while the runner waits for a commit.
	flushingSince atomic.Pointer[time.Time]
	// These say what ending the agent now would cut off.
	inTool, inHandover atomic.Bool
	gone               chan struct{}

	// The loop must never wait for a runner, so effects queue without bound.
	mu      sync.Mutex
	effects []session.Effect
	posted  wakeup.Signal

	// Only the runner's goroutine may use these.
	conn   agent.Conn
	zone   *time.Location
	masker *strings.Replacer
	gate   *gate.Gate
	hints  hinter
	// hearsReasons is as in [agent.Traits].
	hearsReasons bool
	// prices are zero unless the agent reports no cost of its own.
	prices  budget.Prices
	closing bool
	given   drover.MessageID
	turn    *turn
	// printed is the output that the rules have yet to count.
	printed int64
	pending []session.Input
	// flushDue is when the pending inputs must go to the store at the latest.
	flushDue time.Time
}

// Start starts an agent in a goroutine of the given group.
func Start(ctx context.Context, group *sync.WaitGroup, opts Options, state session.State, start session.StartAgent) *Runner {
	alive, kill := context.WithCancel(ctx)
	launchCtx, abortLaunch := context.WithCancel(alive)
	r := &Runner{
		opts: opts, host: opts.Host, dir: state.Dir, log: opts.Log.With("session", state.Name),
		abortLaunch: abortLaunch, kill: kill, gone: make(chan struct{}), posted: wakeup.New(),
	}
	group.Go(func() {
		defer close(r.gone)
		defer kill()
		conn, started, cause := r.launch(launchCtx, state, start)
		if conn == nil {
			if launchCtx.Err() == nil {
				r.log.Warn("agent did not start", "kind", cause.Kind, "detail", cause.Detail)
			}
			r.tell(session.StartFailed{Cause: cause})
			r.flush(ctx)
			return
		}
		r.conn = conn
		defer context.AfterFunc(alive, conn.Close)()
		r.tell(started)
		r.serve(ctx)
	})
	return r
}

// Send queues an effect, and does not wait.
func (r *Runner) Send(effect session.Effect) {
	if _, ending := effect.(session.EndAgent); ending {
		r.abortLaunch()
	}
	r.mu.Lock()
	r.effects = append(r.effects, effect)
	r.mu.Unlock()
	r.Poke()
}

// Poke has the runner look again whether it may answer the calls at the gate.
func (r *Runner) Poke() { r.posted.Notify() }

// Kill ends the agent, though the runner may be waiting for a commit.
func (r *Runner) Kill() { r.kill() }

// Gone is closed when the process has ended and that is on record.
func (r *Runner) Gone() <-chan struct{} { return r.gone }

// InTool reports whether a tool call is running.
func (r *Runner) InTool() bool { return r.inTool.Load() }

// InHandover reports whether the agent has been given a prompt and has not confirmed it.
func (r *Runner) InHandover() bool { return r.inHandover.Load() }

// Unreported is how long the runner has been waiting for a commit.
func (r *Runner) Unreported() time.Duration {
	if since := r.flushingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

func (r *Runner) serve(ctx context.Context) {
	// This timer runs on the monotonic clock, which stands still while the
	// machine sleeps. So a night's sleep is not a stall.
	events, timer := r.conn.Events(), time.NewTimer(0)
	defer timer.Stop()
	for {
		// What the agent has already said, or is about to, can share the commit.
		left := time.Until(r.flushDue)
		if len(events) == 0 && left <= 0 || len(r.pending) >= maxPending {
			r.flush(ctx)
		}
		r.inTool.Store(r.turn != nil && r.turn.inTool())
		r.inHandover.Store(r.turn != nil && !r.turn.received)
		lingers := len(r.pending) > 0 && left > 0
		if lingers {
			timer.Reset(left)
		} else {
			timer.Reset(r.patience())
		}
		select {
		case event, open := <-events:
			if !open {
				r.flush(ctx)
				return
			}
			r.passTime()
			r.observe(event)
		case <-r.posted:
			r.passTime()
			r.performPosted(ctx)
		case <-timer.C:
			if r.passTime(); !lingers {
				r.timeUp()
			}
		}
	}
}

func (r *Runner) passTime() {
	if r.turn == nil {
		return
	}
	if r.turn.pass(time.Now()); r.turn.worked >= r.turn.tick {
		r.tellWorked()
	}
}

func (r *Runner) tellWorked() {
	if ms := r.turn.worked.Milliseconds(); ms > 0 {
		r.turn.worked %= time.Millisecond
		r.tell(session.Spent{Spend: budget.Spend{WorkMs: ms}})
	}
}

// endTurn comes before the input that says why the turn is over.
func (r *Runner) endTurn() {
	if r.turn != nil {
		r.tellWorked()
		r.tell(session.OnBranch{Name: gate.Branch(r.dir)})
		r.turn = nil
	}
}

func (r *Runner) tell(input session.Input) {
	switch input.(type) {
	case session.Receipt, session.Answering, session.ToolStarted, session.Observed, session.Spent:
		// The agent waits on none of these, and often has more to say at once.
		if len(r.pending) == 0 {
			r.flushDue = time.Now().Add(r.opts.Linger)
		}
	default:
		r.flushDue = time.Time{}
	}
	r.pending = append(r.pending, input)
}

func (r *Runner) flush(ctx context.Context) {
	pending := r.pending
	if r.pending = nil; len(pending) == 0 {
		return
	}
	began := time.Now()
	r.flushingSince.Store(&began)
	r.host.Tell(ctx, pending...)
	r.flushingSince.Store(nil)
	if r.turn != nil && len(r.turn.asks) == 0 {
		r.turn.watchdog.pause(time.Since(began))
	}
}

func (r *Runner) performPosted(ctx context.Context) {
	r.mu.Lock()
	effects := r.effects
	r.effects = nil
	r.mu.Unlock()

	for _, effect := range effects {
		switch effect := effect.(type) {
		case Delivery:
			r.deliver(ctx, effect)
		case session.AnswerTool:
			if r.turn != nil {
				r.turn.decided = append(r.turn.decided, effect)
			}
		case session.Interrupt:
			if r.turn != nil {
				r.turn.watchdog.interrupted(time.Now())
				r.conn.Interrupt()
			}
		case session.EndAgent:
			if r.turn != nil {
				for _, ask := range r.turn.asks {
					r.notice("Not run, since the agent was ended first: " + ask.Call.Summary)
				}
			}
			r.close()
		}
	}
	// During a drain no new call may start, so it waits at the gate.
	if r.turn != nil && !r.closing && !r.host.Draining() {
		r.turn.answerDecided()
	}
}

func (r *Runner) close() {
	r.closing = true
	r.conn.Close()
}

// patience is how long the runner may wait before it must call timeUp.
func (r *Runner) patience() time.Duration {
	if r.turn == nil {
		return r.host.Config().IdleExit
	}
	return time.Until(r.turn.nextDeadline())
}

func (r *Runner) timeUp() {
	now := time.Now()
	switch {
	case r.turn == nil:
		r.tell(session.Idle{})
	case r.turn.hasText():
		r.tellText()
	case r.turn.watchdog.ignoredInterrupt(now):
		r.log.Warn("agent ignored an interrupt")
		r.turn.watchdog.standDown()
		r.close()
	case r.turn.watchdog.stalled(now):
		r.tell(session.Stalled{Detail: r.turn.watchdog.describeStall()})
		r.turn.watchdog.standDown()
	case r.turn.watchdog.takeWarning(now):
		r.notice(r.turn.watchdog.describeWarning())
	}
}
