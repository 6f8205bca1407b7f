// Package daemontest runs a whole daemon inside a test, which drives it through
// the Go client. Its agent is the scripted one, whose prompts spell out what it does.
package daemontest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

const (
	// patience only turns a hang into a failure.
	patience      = 5 * time.Minute
	agentArgument = "scripted-agent"
)

// Main is for TestMain. It makes the test binary the scripted agent too.
func Main(m *testing.M) int {
	if len(os.Args) < 2 || os.Args[1] != agentArgument {
		return sandbox.Main(m)
	}
	if err := scripted.Serve(context.Background(), os.Stdin, os.Stdout, os.Args[2:]); err != nil {
		log.Print(err)
		return 1
	}
	return 0
}

// A Machine has a fresh home, and a daemon between [Machine.Start] and [Machine.Stop].
type Machine struct {
	*testing.T
	Box  sandbox.Box
	Home home.Home
	// Client calls from the box's work folder.
	Client *drover.Client
	// Env and Fleet hold from the next start. Env is the daemon's and the client's.
	Env   []string
	Fleet config.Fleet

	ctx  context.Context
	stop func() error
}

// New returns a machine whose daemon is yet to start.
func New(t *testing.T) *Machine {
	box := sandbox.New(t)
	m := &Machine{T: t, Box: box, Home: assert.Must(home.At(filepath.Join(box.Home, "drover"))), Env: box.Env("GORACE=atexit_sleep_ms=0")}
	assert.NoError(t, m.Home.Create())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	m.ctx = ctx
	m.Configure("")
	t.Cleanup(func() {
		cancel()
		m.Stop()
	})
	return m
}

// Context ends when the test does, or hangs.
func (m *Machine) Context() context.Context { return m.ctx }

// Configure replaces the settings. The flags are the scripted agent's, and its table
// comes last in the file. Unless they name a sandbox, it is the cheapest.
func (m *Machine) Configure(settings string, flags ...string) {
	command := append([]string{assert.Must(os.Executable()), agentArgument, "--state", m.agentState()}, flags...)
	if !strings.Contains(settings, "sandbox") {
		settings = fmt.Sprintf("sandbox.mechanism = %q\n%s", sandbox.Cheapest(), settings)
	}
	m.Write(m.Home.Config, fmt.Sprintf("default_agent = 'scripted'\nkeep_awake = false\n%s\n[agents.scripted]\nkind = 'acp'\ncommand = %s\n",
		settings, assert.Must(json.Marshal(command))))
}

func (m *Machine) agentState() string { return filepath.Join(m.Box.Home, "scripted") }

// Start returns once the daemon answers.
func (m *Machine) Start() *Machine {
	m.Helper()
	m.Client = assert.Must(drover.NewClient(drover.Options{Home: m.Home.Dir, Caller: &drover.Caller{Dir: m.Box.Work, Env: m.Env}}))
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	options := daemon.Options{
		Home: m.Home, Env: m.Env, Fleet: m.Fleet, Log: slog.New(slog.NewTextHandler(m.Output(), nil)), Ready: func(drover.Daemon) { close(ready) },
	}
	go func() { ended <- daemon.Serve(ctx, options) }()
	select {
	case <-ready:
	case err := <-ended:
		m.Fatal("the daemon did not start:", err)
	}
	m.stop = func() error {
		cancel()
		return <-ended
	}
	return m
}

// Stop returns once the daemon, if there is one, and its agents are gone.
func (m *Machine) Stop() {
	m.Helper()
	if stop := m.stop; stop != nil {
		m.Client.Close()
		m.stop = nil
		assert.NoError(m, stop())
	}
}

// Send returns a message as it was admitted or turned away.
func (m *Machine) Send(request drover.Request) drover.Message {
	m.Helper()
	message, err := m.Client.Send(m.ctx, request)
	assert.NoError(m, err)
	return message
}

// Wait returns a message once it has ended, and checks its outcome.
func (m *Machine) Wait(want drover.Outcome, id drover.MessageID) drover.Message {
	m.Helper()
	message, err := m.Client.Wait(m.ctx, id)
	assert.NoError(m, err)
	if message.Outcome != want {
		m.Fatalf("want the outcome %s of %+v", want, message)
	}
	return message
}

// Complete sends a message, which must complete.
func (m *Machine) Complete(request drover.Request) drover.Message {
	m.Helper()
	return m.Wait(drover.OutcomeCompleted, m.Send(request).ID)
}

// AwaitEvent waits until a session has had an event of a type.
func (m *Machine) AwaitEvent(session string, want drover.EventType) {
	m.Helper()
	for event, err := range m.Client.Events(m.ctx, drover.EventQuery{Session: session, Follow: true}) {
		if assert.NoError(m, err); event.Type == want {
			return
		}
	}
	m.Fatalf("session %s had no event %s", session, want)
}

// Refuses checks that the daemon refused a request with a problem that has some words.
func (m *Machine) Refuses(err error, words ...string) {
	m.Helper()
	problem, ok := errors.AsType[*drover.Problem](err)
	if !ok || problem.Status/100 != 4 || strings.Contains(problem.Detail, "\n") {
		m.Fatalf("got %#v, want a refusal of one line with %q", err, words)
	}
	assert.Contains(m, problem.Detail, words...)
}

// Received counts the prompts that reached the agent.
func (m *Machine) Received() int { return len(assert.Must(scripted.Prompts(m.agentState()))) }

// Path is where a name is, which unless it is absolute lies in the work folder.
func (m *Machine) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Box.Work, name)
}

// Write writes a file.
func (m *Machine) Write(name, content string) {
	m.Helper()
	assert.NoError(m, os.WriteFile(m.Path(name), []byte(content), 0o600))
}

// Read returns a file.
func (m *Machine) Read(name string) string { return string(assert.Must(os.ReadFile(m.Path(name)))) }

// Exists reports whether there is a file.
func (m *Machine) Exists(name string) bool {
	_, err := os.Stat(m.Path(name))
	return err == nil
}
