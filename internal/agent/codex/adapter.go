// Package codex drives Codex over the JSON-RPC protocol of its app-server.
//
// A translator turns frames into events and does no I/O, and a conn joins it to
// a process.
package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// maxDetail is the most characters of a clause that quotes Codex.
const maxDetail = 300

// Adapter is the [agent.Adapter] for Codex.
type Adapter struct{}

// Start implements [agent.Adapter].
func (Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	spec := launch.Process
	spec.Command = slices.Concat(spec.Command, []string{"app-server"})
	process, err := agent.Spawn(spec)
	if err != nil {
		return nil, err
	}
	c := newConn(process, launch)

	// Ending the process releases the handshake from its read.
	stop := context.AfterFunc(ctx, process.End)
	err = c.handshake(launch)
	if !stop() {
		err = fmt.Errorf("starting the agent: %w", ctx.Err())
	}
	if err == nil {
		go c.run()
		return c, nil
	}
	process.Close()
	exit := process.Wait()
	if errors.Is(err, errGone) {
		return nil, &agent.StartError{Kind: drover.RejectedProviderStartFailed, Detail: exit.String()}
	}
	if refused, ok := errors.AsType[*rpcError](err); ok {
		return nil, startError(drover.RejectedStartFailed, refused.Message)
	}
	return nil, err
}
