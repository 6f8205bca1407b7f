package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
)

const (
	// drainLook is the pause between two checks of a drain. It is also the least time that an agent gets to
	// save its last result.
	drainLook = 250 * time.Millisecond
	// After receiptGrace, a prompt is taken to be in the agent's history, even without a receipt.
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
		// The error can be ignored. A failed commit changes neither answer, and a stopped engine leaves overtaken set.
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
	// This fails only if the engine has stopped, and then there is nothing to restart.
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
