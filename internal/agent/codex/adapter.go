// Package codex drives Codex over the JSON-RPC protocol of its app-server.
//
// A translator turns frames into events and does no I/O, and a relay joins it
// to a process. Calls come to the gate through Codex's hooks, and through its
// approvals where those cannot run.
package codex

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/codex/hook"
	"github.com/drover-sh/drover/internal/agent/relay"
)

// Adapter is the [agent.Adapter] for Codex.
type Adapter struct{}

// Start implements [agent.Adapter].
func (Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	log := cmp.Or(launch.Log, slog.New(slog.DiscardHandler))
	t := newTranslator(launch)
	protocol := relay.Protocol[*frame]{Parse: parseFrame, Translator: t}

	spec := launch.Process
	server, err := hook.Listen(spec, parseHook)
	if err != nil {
		return nil, agent.Refuse(drover.RejectedStartFailed, "drover cannot serve Codex's hooks: "+err.Error())
	}
	hooks := hookCommand(server.Command)
	spec, protocol.Aside, protocol.Release = spec.Reaching(server.Paths...), server.Calls, server.Close
	protocol.Handshake = func(next func() (*frame, bool)) (agent.Greeting, error) {
		return client{t, next, log}.handshake(launch, hooks)
	}
	flags := hooks.flags()
	if launch.Sealed {
		flags = append(flags, sealFlags(spec.Dir)...)
	}
	// After the subcommand, the flags would replace those of the user's command.
	spec.Command = slices.Concat(spec.Command, flags, []string{"app-server"})
	conn, err := relay.Start(ctx, spec, log, protocol)
	if refused, ok := errors.AsType[*rpcError](err); ok {
		return nil, agent.Refuse(drover.RejectedStartFailed, refused.Message)
	}
	return conn, err
}
