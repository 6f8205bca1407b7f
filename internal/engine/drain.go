package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
)

// drainLook is also the least time that an agent gets to save its last result.
const drainLook = 250 * time.Millisecond

// Drain readies the engine for a shutdown that cuts no tool call off. It starts
// no more turns, holds new calls at the gate, and returns nil when the running
// ones have finished or grace has passed. The caller must then end [Engine.Run].
// If ctx ends first, work goes on as before.
func (e *Engine) Drain(ctx context.Context, grace time.Duration) error {
	e.drains.Add(1)
	deadline, look := time.After(grace), time.NewTicker(drainLook)
	defer look.Stop()
	for wasCalm := false; ; {
		calm, err := e.calm(ctx)
		switch {
		case ctx.Err() != nil:
			e.callOffDrain(context.WithoutCancel(ctx))
			return ctx.Err()
		case err == nil && calm && wasCalm:
			return nil
		}
		wasCalm = calm
		select {
		case <-look.C:
		case <-ctx.Done():
		case <-deadline:
			return nil
		case <-e.stopped:
			return nil
		}
	}
}

func (e *Engine) draining() bool { return e.drains.Load() > 0 }

func (e *Engine) calm(ctx context.Context) (calm bool, err error) {
	err = e.decide(ctx, func(b *batch) error {
		calm = true
		for _, r := range b.runners {
			calm = calm && !r.midStep.Load()
		}
		return nil
	})
	return calm, err
}

func (e *Engine) callOffDrain(ctx context.Context) {
	e.drains.Add(-1)
	// An engine that has stopped has nothing to let go of.
	_ = e.report(ctx, func(b *batch) error {
		for _, r := range b.runners {
			r.poke()
		}
		b.table.offerDue = true
		b.offerSlots()
		b.stepAll(session.Offer{})
		return nil
	})
}
