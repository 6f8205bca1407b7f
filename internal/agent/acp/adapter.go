// Package acp drives any agent that speaks the Agent Client Protocol.
//
// A link carries JSON-RPC, a translator turns what arrives into events and does
// no I/O, and a conn joins the two to a process.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// Adapter is the [agent.Adapter] for ACP.
type Adapter struct {
	// Preset is empty for an agent that drover knows only by its protocol.
	Preset Preset
}

// Start implements [agent.Adapter].
func (Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	process, err := agent.Spawn(launch.Process)
	if err != nil {
		return nil, err
	}
	c := newConn(process, newTranslator(launch), cmp.Or(launch.Log, slog.New(slog.DiscardHandler)))

	// Ending the process releases the handshake from any read or write.
	stop := context.AfterFunc(ctx, process.End)
	err = c.handshake(launch)
	if !stop() {
		err = fmt.Errorf("starting the agent: %w", ctx.Err())
	}
	if err != nil {
		process.End()
		exit := process.Wait()
		if errors.Is(err, errDisconnected) {
			err = &agent.StartError{Kind: drover.RejectedProviderStartFailed, Detail: exit.String()}
		}
		return nil, err
	}
	go c.run()
	return c, nil
}
