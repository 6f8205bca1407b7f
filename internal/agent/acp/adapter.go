// Package acp drives any agent that speaks the Agent Client Protocol.
//
// A link carries JSON-RPC, a translator turns what arrives into events and does
// no I/O, and a conn joins the two to a process. What is particular to one agent
// is in its setup and its dialect.
package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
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
	process, cleanUp, err := a.spawn(setup, launch.Process)
	if err != nil {
		return nil, err
	}
	c := newConn(process, launch)

	// Ending the process releases the handshake from any read or write.
	stop := context.AfterFunc(ctx, process.End)
	err = c.handshake(ctx, a, setup, launch)
	if !stop() {
		err = fmt.Errorf("starting the agent: %w", ctx.Err())
	}
	if err != nil {
		process.End()
		exit := process.Wait()
		cleanUp()
		if errors.Is(err, errDisconnected) {
			err = &agent.StartError{Kind: drover.RejectedProviderStartFailed, Detail: exit.String()}
		}
		return nil, err
	}
	go func() {
		c.run()
		exit := process.Wait()
		cleanUp()
		c.outbox.Finish(agent.Exited{Detail: exit.String()})
	}()
	return c, nil
}

// spawn returns a function that removes the setup's files.
func (a Adapter) spawn(setup setup, spec proc.Spec) (*proc.Process, func(), error) {
	if a.Preset == "" {
		process, err := agent.Spawn(spec)
		return process, func() {}, err
	}
	// An empty command must not become one of the setup's arguments.
	if _, err := spec.Resolve(); err != nil {
		return nil, nil, agent.SpawnError(err)
	}
	scratch, err := spec.Scratch(string(a.Preset))
	if err != nil {
		return nil, nil, agent.SpawnError(err)
	}
	cleanUp := func() { _ = os.RemoveAll(scratch) }
	var process *proc.Process
	if spec, err = setup.arrange(spec.Reaching(scratch), scratch); err == nil {
		process, err = proc.Start(spec)
	}
	if err != nil {
		cleanUp()
		return nil, nil, agent.SpawnError(err)
	}
	return process, cleanUp, nil
}
