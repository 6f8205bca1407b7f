package codex

import (
	"context"
	"errors"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/agenttest"
)

func TestAnExitWhileStarting(t *testing.T) {
	failsToStart(t, agenttest.StandIn(t, Adapter{}, "echo garbage; echo out of order >&2; exit 3"), drover.RejectedProviderStartFailed, "out of order")
}

func TestTheContextBoundsTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Adapter{}).Start(ctx, agenttest.StandIn(t, Adapter{}, "sleep 600").Launch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
