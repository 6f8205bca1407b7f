// Package agenttest plays the engine in the tests of adapters.
package agenttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Shut ends an agent and waits until it is gone.
func Shut(conn agent.Conn) {
	conn.Close()
	for range conn.Events() {
		continue
	}
}

// A Rig is an adapter, its CLI in a box, and a scripted model.
type Rig struct {
	Box    sandbox.Box
	API    *modelapi.Server
	Launch agent.Launch
	// Conn is the agent of the last start.
	Conn agent.Conn
	// Gate allows every call unless a test replaces it.
	Gate Gate

	t       *testing.T
	adapter agent.Adapter
	prompts int
}

// NewRig leaves the launch's command and environment to the caller.
func NewRig(t *testing.T, adapter agent.Adapter, script modelapi.Script) *Rig {
	t.Helper()
	r := newRig(t, adapter)
	r.API = modelapi.Start(t, script)
	return r
}

// StandIn is a rig with no model, whose CLI is a shell script. It serves for
// what a real CLI cannot be made to do.
func StandIn(t *testing.T, adapter agent.Adapter, script string) *Rig {
	t.Helper()
	r := newRig(t, adapter)
	r.Launch.Process.Command, r.Launch.Process.Env = []string{"sh", "-c", script}, r.Box.Env()
	return r
}

func newRig(t *testing.T, adapter agent.Adapter) *Rig {
	t.Helper()
	box := sandbox.New(t)
	return &Rig{Box: box, Launch: agent.Launch{Process: proc.Spec{Dir: box.Work}}, Gate: AllowAll, t: t, adapter: adapter}
}

// Start starts the agent as the launch now describes it.
func (r *Rig) Start() *Rig {
	r.t.Helper()
	conn, err := r.adapter.Start(r.t.Context(), r.Launch)
	assert.NoError(r.t, err)
	r.Conn = conn
	r.t.Cleanup(func() { Shut(conn) })
	return r
}

// Restart ends the agent and resumes its conversation.
func (r *Rig) Restart() *Rig {
	r.t.Helper()
	Shut(r.Conn)
	r.Launch.Conversation, r.Launch.Established = r.Conn.Greeting().Conversation, true
	return r.Start()
}

// Refusal returns the error of a start that must fail.
func (r *Rig) Refusal() *agent.StartError {
	r.t.Helper()
	_, err := r.adapter.Start(r.t.Context(), r.Launch)
	refused, ok := errors.AsType[*agent.StartError](err)
	if !ok {
		r.t.Fatalf("the start gave %v", err)
	}
	return refused
}

// Deliver names the prompts message-1, message-2 and so on.
func (r *Rig) Deliver(prompt agent.Prompt) drover.MessageID {
	r.prompts++
	prompt.ID = drover.MessageID(fmt.Sprint("message-", r.prompts))
	r.Conn.Deliver(prompt)
	return prompt.ID
}

// Until serves the gate and returns the events up to the first that matches.
func (r *Rig) Until(last func(agent.Event) bool) Trace {
	r.t.Helper()
	return Until(r.t, r.Conn, r.Gate, last)
}

// Finish returns the rest of the turn.
func (r *Rig) Finish() Trace {
	r.t.Helper()
	return r.Until(EndsTurn)
}

// Ask runs a whole turn.
func (r *Rig) Ask(text string) Trace {
	r.t.Helper()
	r.Deliver(agent.Prompt{Text: text})
	return r.Finish()
}

// Exists reports whether the agent's folder has a file of that name.
func (r *Rig) Exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.Box.Work, name))
	return err == nil
}

// WriteFile makes a file and the folders above it.
func WriteFile(t *testing.T, path, content string) {
	t.Helper()
	assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
