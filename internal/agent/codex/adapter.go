// Package codex drives Codex over the JSON-RPC protocol of its app-server.
package codex

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// Adapter is the [agent.Adapter] for Codex.
type Adapter struct{}

// Start implements [agent.Adapter].
func (Adapter) Start(context.Context, agent.Launch) (agent.Conn, error) {
	return nil, &agent.StartError{Kind: drover.RejectedStartFailed, Detail: "this build cannot drive Codex"}
}
