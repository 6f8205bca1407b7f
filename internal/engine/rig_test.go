package engine_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A rig is an engine on a real store and a fake clock, whose agents the test
// plays by hand. Each of its methods returns once the engine is at rest.
type rig struct {
	*testing.T
	*engine.Engine
	dir    string
	store  *faultyStore
	agents *fakeAdapter
	log    *lockedBuffer
	// skew moves the wall clock alone, as a sleep or a set clock does.
	skew atomic.Int64
	stop func()
	// linger is 0 unless a test sets it, so that events are on disk when the engine is at rest.
	linger time.Duration
}

func withRig(t *testing.T, settings string, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir(), agents: &fakeAdapter{}, log: &lockedBuffer{}}
		r.configure(settings)
		db, err := store.Open(t.Context(), filepath.Join(r.dir, "drover.db"))
		r.settle(err)
		defer db.Close()
		r.store = &faultyStore{Store: db}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) configure(settings string) {
	settings += `
		default_agent = "a"
		agents.a = { kind = "acp", command = ["/bin/sh"] }
		agents.twin = { kind = "acp", command = ["/bin/sh"], account = "a" }
		agents.b = { kind = "acp", command = ["/bin/sh"], env = { SETTING = "configured" } }`
	r.settle(os.WriteFile(filepath.Join(r.dir, "config.toml"), []byte(settings), 0o600))
}

func (r *rig) start() {
	r.load()
	r.run()
}

func (r *rig) load() {
	var err error
	settings := config.NewKeptFile(filepath.Join(r.dir, "config.toml"), filepath.Join(r.dir, "spare"))
	r.Engine, err = engine.New(r.Context(), engine.Options{
		Store: r.store, Config: settings,
		Adapters: func(config.Agent) agent.Adapter { return r.agents },
		Home:     home.Home{Dir: filepath.Join(r.dir, "state")}, EnvDir: filepath.Join(r.dir, "env"), Env: []string{"WHO=daemon"},
		Log: slog.New(slog.NewTextHandler(r.log, nil)), Linger: r.linger,
		Now: func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) },
	})
	r.settle(err)
	notify.New(engine.Deps{Engine: r.Engine, Store: r.store.Store, Config: settings}) // Its hook fills the outbox, and nothing empties that.
}

func (r *rig) tokens() *tokens.Service {
	return &tokens.Service{Deps: engine.Deps{Engine: r.Engine, Store: r.store.Store}}
}

func (r *rig) addToken(token drover.Token) {
	r.settle(r.Update(r.Context(), func(tx *engine.Tx) error {
		tx.Changes().Tokens[token.ID] = token
		return nil
	}))
}

func (r *rig) run() {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Engine.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// crash loses everything that was not yet committed, and starts again.
func (r *rig) crash() {
	r.store.full.Store(true)
	r.stop()
	r.store.full.Store(false)
	r.start()
}

func (r *rig) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// send names the message after its prompt.
func (r *rig) send(session, prompt string, changes ...func(*drover.Request)) drover.Message {
	r.Helper()
	message, err := r.trySend(session, prompt, changes...)
	r.settle(err)
	return message
}

func (r *rig) trySend(session, prompt string, changes ...func(*drover.Request)) (drover.Message, error) {
	request := drover.Request{ID: drover.MessageID(prompt), Session: session, Prompt: prompt, Caller: &drover.Caller{Dir: r.dir}}
	for _, change := range changes {
		change(&request)
	}
	return r.Send(r.Context(), request)
}

func onAgent(name string) func(*drover.Request) {
	return func(request *drover.Request) { request.Agent = name }
}

func (r *rig) message(id string) drover.Message {
	r.Helper()
	message, err := r.Message(r.Context(), id)
	r.settle(err)
	return message
}

// delivered lists what the agents were given since it was last called.
func (r *rig) delivered(want ...string) {
	r.Helper()
	r.agents.mu.Lock()
	got := r.agents.prompts
	r.agents.prompts = nil
	r.agents.mu.Unlock()
	assert.Equal(r, want, got)
}

func (r *rig) agent(session string) *fakeConn {
	r.agents.mu.Lock()
	defer r.agents.mu.Unlock()
	return r.agents.conns[session]
}

func (r *rig) emit(session string, events ...agent.Event) {
	for _, event := range events {
		r.agent(session).Emit(event)
	}
	synctest.Wait()
}

func (r *rig) answer(session string) {
	r.emit(session, agent.Receipt{}, agent.Text{Text: "done"}, agent.TurnEnded{Kind: recovery.Answered, Answer: "done"})
}

func (r *rig) fail(session, text string) {
	r.emit(session, agent.Receipt{}, agent.TurnEnded{Kind: recovery.Errored, Report: recovery.Report{Text: text}})
}

func problemCode(err error) drover.ProblemCode {
	if problem, ok := errors.AsType[*drover.Problem](err); ok {
		return problem.Code
	}
	return ""
}

type faultyStore struct {
	*store.Store
	full    atomic.Bool
	commits atomic.Int64
	// away fails the reads of sessions and contents.
	away atomic.Bool
	// gate, if set, holds each commit until it is closed.
	gate atomic.Pointer[chan struct{}]
}

func (s *faultyStore) Commit(ctx context.Context, changes *store.Changes) error {
	if gate := s.gate.Load(); gate != nil {
		<-*gate
	}
	if s.full.Load() {
		return syscall.ENOSPC
	}
	s.commits.Add(1)
	return s.Store.Commit(ctx, changes)
}

func (s *faultyStore) Content(ctx context.Context, id drover.MessageID) (store.Content, error) {
	if s.away.Load() {
		return store.Content{}, store.ErrAway
	}
	return s.Store.Content(ctx, id)
}

func (s *faultyStore) SessionAlone(ctx context.Context, name string) (session.State, error) {
	if s.away.Load() {
		return session.State{}, store.ErrAway
	}
	return s.Store.SessionAlone(ctx, name)
}

type fakeAdapter struct {
	mu       sync.Mutex
	conns    map[string]*fakeConn
	prompts  []string
	hang     atomic.Bool
	evidence atomic.Int32
	forgets  atomic.Bool
	refusal  atomic.Pointer[agent.StartError]
}

func (a *fakeAdapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	if refusal := a.refusal.Load(); refusal != nil {
		return nil, refusal
	}
	if a.hang.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.conns == nil {
		a.conns = map[string]*fakeConn{}
	}
	conn := &fakeConn{Outbox: agent.NewOutbox(), adapter: a, launch: launch}
	a.conns[launch.Process.Getenv("DROVER_SESSION")] = conn
	return conn, nil
}

func (*fakeAdapter) Traits() agent.Traits {
	return agent.Traits{Cost: true, Login: agent.Login{DirVariable: "LOGIN_DIR", KeyVariable: "KEY", Overrides: []string{"KEY", "TOKEN"}}}
}

// A fakeConn does nothing by itself, not even when it is interrupted.
type fakeConn struct {
	*agent.Outbox
	adapter             *fakeAdapter
	launch              agent.Launch
	interrupted, closed atomic.Bool
	lastPrompt          atomic.Pointer[agent.Prompt]
}

func (c *fakeConn) Greeting() agent.Greeting {
	return agent.Greeting{Conversation: "c", Resumes: true, Forgot: c.adapter.forgets.Load(), Evidence: recovery.Evidence(c.adapter.evidence.Load())}
}

func (c *fakeConn) Deliver(prompt agent.Prompt) {
	c.lastPrompt.Store(new(prompt))
	c.adapter.mu.Lock()
	defer c.adapter.mu.Unlock()
	if prompt.Text == recovery.ContinuePrompt {
		prompt.Text = "continue " + c.launch.Process.Getenv("DROVER_SESSION")
	}
	c.adapter.prompts = append(c.adapter.prompts, prompt.Text)
}

func (c *fakeConn) Interrupt() { c.interrupted.Store(true) }

func (c *fakeConn) Close() {
	c.closed.Store(true)
	go c.Finish(agent.Exited{Detail: "closed"})
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// settle follows a call that must succeed, and returns once all that it set going is at rest.
func (r *rig) settle(err error) {
	r.Helper()
	assert.NoError(r, err)
	synctest.Wait()
}
