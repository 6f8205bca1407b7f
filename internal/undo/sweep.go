package undo

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
)

// sweepEvery bounds how long a checkpoint outlives its age.
const sweepEvery = time.Hour

// Run keeps the checkpoints within their caps.
func (s *Service) Run(ctx context.Context) {
	for {
		s.Sweep(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepEvery):
		case <-s.Checkpoints.Grown():
		}
	}
}

// Sweep removes the checkpoints that are over the caps, and those of messages that
// were pruned. What it cannot remove is logged, and left for the next time.
func (s *Service) Sweep(ctx context.Context) {
	err := s.Checkpoints.Sweep(ctx, s.Settings().Undo, s.Engine.Now(), func(id drover.MessageID) (checkpoint.Standing, error) {
		switch message, err := s.Store.Message(ctx, id); {
		case errors.Is(err, store.ErrNotFound):
			return checkpoint.Forgotten, nil
		case err != nil:
			return 0, err
		case message.Open():
			return checkpoint.Open, nil
		case message.Outcome == drover.OutcomeRejected:
			return checkpoint.Forgotten, nil
		}
		return checkpoint.Ended, nil
	})
	if err != nil && ctx.Err() == nil {
		s.Log.Warn("cannot remove old checkpoints", "error", err)
	}
}
