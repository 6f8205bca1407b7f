package codex

import (
	"context"
	"errors"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
)

// impostor is a rig whose Codex is a shell script.
func impostor(t *testing.T, script string) *rig {
	t.Helper()
	box := sandbox.New(t)
	return &rig{t: t, box: box, launch: agent.Launch{Process: proc.Spec{Command: []string{"sh", "-c", script}, Dir: box.Work, Env: box.Env()}}}
}

func TestAnExitWhileStarting(t *testing.T) {
	impostor(t, "echo garbage; echo out of order >&2; exit 3").failsToStart(drover.RejectedProviderStartFailed, "out of order")
}

func TestTheContextBoundsTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Adapter{}).Start(ctx, impostor(t, "sleep 600").launch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
