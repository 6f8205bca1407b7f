// Package acp drives any agent that speaks the Agent Client Protocol.
//
// The relay runs the process, a conn speaks JSON-RPC with it, and a translator turns
// what arrives into events and does no I/O. What is particular to one agent is in
// its profile, its setup and its dialect.
package acp

import (
	"context"
	"os"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Adapter is the [agent.Adapter] for ACP.
type Adapter struct {
	// Preset is empty for an agent that drover knows only by its protocol.
	Preset Preset
	// AuthMethod is the id of the login to use, if the agent asks for one and offers several.
	AuthMethod string

	loginPatience time.Duration
}

// Start implements [agent.Adapter].
func (a Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	setup := a.Preset.profile().setup(launch.Sealed)
	spec, cleanUp, err := a.arrange(setup, launch.Process)
	if err != nil {
		return nil, agent.SpawnError(err)
	}
	c := newConn(launch)
	return relay.Start(ctx, spec, launch.Log, relay.Protocol[frame]{
		Parse: parseFrame, Translator: c, Aside: c.aside,
		Spawned: func(process *proc.Process) { c.process = process },
		Handshake: func(next func() (frame, bool)) (agent.Greeting, error) {
			defer close(c.ready)
			c.next = next
			err := c.handshake(ctx, a, setup, launch)
			return c.greeting, err
		},
		Release: func() {
			close(c.gone)
			cleanUp()
		},
	})
}

// arrange also returns a function that removes the setup's files.
func (a Adapter) arrange(setup setup, spec proc.Spec) (proc.Spec, func(), error) {
	if a.Preset == "" {
		return spec, func() {}, nil
	}
	// An empty command must not become one of the setup's arguments.
	if _, err := spec.Resolve(); err != nil {
		return spec, nil, err
	}
	scratch, err := spec.Scratch(string(a.Preset))
	if err != nil {
		return spec, nil, err
	}
	cleanUp := func() { _ = os.RemoveAll(scratch) }
	if spec, err = setup.arrange(spec.Reaching(scratch), scratch); err != nil {
		cleanUp()
	}
	return spec, cleanUp, err
}
