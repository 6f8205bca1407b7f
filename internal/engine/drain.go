package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
)

const (
	// drainLook is also the least time that an agent gets to save its last result.
	drainLook = 250 * time.Millisecond
	// By receiptGrace, a prompt that has no receipt yet is in the agent's history.
	receiptGrace = 3 * time.Second
)

// Drain readies the engine for a shutdown that cuts no tool call off. It starts
// no more turns, holds new calls at the gate, and returns nil when the running
// ones have finished or grace has passed. The caller must then end [Engine.Run].
// If ctx ends first, work goes on as before.
func (e *Engine) Drain(ctx context.Context, grace time.Duration) error {
	e.drains.Add(1)
	began, look := time.Now(), time.NewTicker(drainLook)
	defer look.Stop()
	for wasCalm := false; ; {
		calm, overtaken := false, true
		// A failed commit changes neither answer, and an engine that has stopped
		// leaves them as they are.
		_ = e.decide(ctx, func(b *batch) error {
			calm, overtaken = b.calm(time.Since(began) < receiptGrace), b.shuttingDown
			return nil
		})
		switch {
		case ctx.Err() != nil:
			e.callOffDrain(context.WithoutCancel(ctx))
			return ctx.Err()
		case overtaken:
			return problem.DrainOvertaken()
		case calm && wasCalm, time.Since(began) >= grace:
			return nil
		}
		wasCalm = calm
		select {
		case <-look.C:
		case <-ctx.Done():
		case <-e.stopped:
		}
	}
}

func (e *Engine) draining() bool { return e.drains.Load() > 0 }

func (b *batch) calm(mindHandovers bool) bool {
	for _, r := range b.runners {
		if r.InTool() || mindHandovers && r.InHandover() {
			return false
		}
	}
	return true
}

func (e *Engine) callOffDrain(ctx context.Context) {
	e.drains.Add(-1)
	// An engine that has stopped has nothing to let go of.
	_ = e.report(ctx, func(b *batch) error {
		for _, r := range b.runners {
			r.Poke()
		}
		// The oldest work gets the slots, and then every held start goes ahead.
		b.table.offerDue = true
		b.offerSlots()
		b.stepAll(session.Offer{})
		b.stepAll(session.Alarm{})
		return nil
	})
}
