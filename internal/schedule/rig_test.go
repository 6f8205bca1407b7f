package schedule_test

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A rig is the service on a real engine and store, with a fake clock that starts
// at midnight UTC and an agent that answers at once.
type rig struct {
	*testing.T
	*schedule.Service
	store *faultyStore
	agent *promptAgent
	// skew moves the wall clock alone, as a sleep or a set clock does.
	skew atomic.Int64
	stop func()
}

const settings = "default_agent = 'a'\nagents.a = { kind = 'acp', command = ['/bin/sh'] }\n"

func withRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, agent: &promptAgent{}}
		h, err := home.At(t.TempDir())
		r.settle(err)
		r.settle(os.WriteFile(h.Config, []byte(settings), 0o600))
		db, err := store.Open(t.Context(), h.Store())
		r.settle(err)
		defer db.Close()
		r.store = &faultyStore{Store: db}
		r.start(h)
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) start(h home.Home) {
	log := slog.New(slog.DiscardHandler)
	eng, err := engine.New(r.Context(), engine.Options{
		Store: r.store, Config: config.NewFile(h.Config), Adapters: func(config.Agent) agent.Adapter { return r.agent },
		Home: h, EnvDir: h.Environments(), Env: []string{"WHO=daemon"}, Log: log,
		Now: func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) },
	})
	r.settle(err)
	r.Service = schedule.New(engine.Deps{Engine: eng, Store: r.store.Store, Home: h, Log: log}, nil)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { eng.Run(ctx) })
	running.Go(func() { r.Service.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// crash loses everything that was not yet committed, and starts again.
func (r *rig) crash() {
	r.store.dead.Store(true)
	r.stop()
	r.store.dead.Store(false)
	r.start(r.Home)
}

func (r *rig) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// add names the schedule "n", and has it send "work".
func (r *rig) add(request drover.ScheduleRequest) {
	r.Helper()
	request.Name, request.Request.Prompt = "n", "work"
	request.Request.Caller = &drover.Caller{Dir: r.TempDir(), Env: []string{"WHO=person"}}
	_, err := r.Add(r.Context(), request)
	r.settle(err)
}

func (r *rig) view() drover.Schedule {
	r.Helper()
	view, err := r.Schedule(r.Context(), "n")
	r.settle(err)
	return view
}

func (r *rig) events(of drover.EventType) (events []drover.Event) {
	r.Helper()
	all, err := r.Store.Events(r.Context(), store.EventFilter{}, 1000)
	r.settle(err)
	for _, event := range all {
		if event.Type == of {
			events = append(events, event)
		}
	}
	return events
}

// A faultyStore refuses every commit while it is dead.
type faultyStore struct {
	*store.Store
	dead atomic.Bool
	// fuse counts down the moments before and after each commit that has a change,
	// and the store dies when it gets to zero.
	fuse atomic.Int64
}

func (s *faultyStore) Commit(ctx context.Context, changes *store.Changes) error {
	dies := func() bool {
		if len(changes.Events)+len(changes.Schedules) > 0 && s.fuse.Add(-1) == 0 {
			s.dead.Store(true)
		}
		return s.dead.Load()
	}
	if dies() {
		return syscall.ENOSPC
	}
	if err := s.Store.Commit(ctx, changes); err != nil || !dies() {
		return err
	}
	return syscall.EIO
}

// A promptAgent keeps its prompts, each after the WHO of its environment.
type promptAgent struct {
	mu      sync.Mutex
	prompts []string
}

func (a *promptAgent) received() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{}, a.prompts...)
}

func (*promptAgent) Traits() agent.Traits { return agent.Traits{} }

func (a *promptAgent) Start(_ context.Context, launch agent.Launch) (agent.Conn, error) {
	return &promptConn{Outbox: agent.NewOutbox(), agent: a, who: launch.Process.Getenv("WHO")}, nil
}

type promptConn struct {
	*agent.Outbox
	agent *promptAgent
	who   string
}

func (*promptConn) Greeting() agent.Greeting { return agent.Greeting{Conversation: "c", Resumes: true} }
func (*promptConn) Interrupt()               {}
func (c *promptConn) Close()                 { go c.Finish(agent.Exited{}) }

func (c *promptConn) Deliver(prompt agent.Prompt) {
	c.agent.mu.Lock()
	defer c.agent.mu.Unlock()
	if prompt.Text != recovery.ContinuePrompt {
		c.agent.prompts = append(c.agent.prompts, c.who+": "+prompt.Text)
	}
	go func() {
		c.Emit(agent.Receipt{})
		c.Emit(agent.TurnEnded{Kind: recovery.Answered, Answer: "done"})
	}()
}

// settle follows a call that must succeed, and returns once all that it set going is at rest.
func (r *rig) settle(err error) {
	r.Helper()
	assert.NoError(r, err)
	synctest.Wait()
}
