// Package codex drives Codex over the JSON-RPC protocol of its app-server.
//
// A translator turns frames into events and does no I/O, and a relay joins it
// to a process.
package codex

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

// maxDetail is the most characters of a clause that quotes Codex.
const maxDetail = 300

// Adapter is the [agent.Adapter] for Codex.
type Adapter struct{}

// Start implements [agent.Adapter].
func (Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	spec := launch.Process
	spec.Command = slices.Concat(spec.Command, []string{"app-server"})
	log := cmp.Or(launch.Log, slog.New(slog.DiscardHandler))
	t := newTranslator(launch)
	conn, err := relay.Start(ctx, spec, log, relay.Protocol[*frame]{
		Parse:      parseFrame,
		Translator: t,
		Handshake: func(next func() (*frame, bool)) (agent.Greeting, error) {
			return client{t, next, log}.handshake(launch)
		},
	})
	if refused, ok := errors.AsType[*rpcError](err); ok {
		return nil, startError(drover.RejectedStartFailed, refused.Message)
	}
	return conn, err
}
