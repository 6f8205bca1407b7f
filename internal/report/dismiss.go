package report

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/recap"
)

// dismissedPeriod is how far back Dismiss looks, so that it also finds the needs of a report with a long
// --since.
const dismissedPeriod = 31 * 24 * time.Hour

// Dismiss takes the needs that are about a name off the report, and returns them. It changes
// nothing else: a session stays paused, and an approval goes on waiting.
func (s *Service) Dismiss(ctx context.Context, name string) ([]drover.Need, error) {
	f, err := s.facts(ctx, s.Engine.Now().Add(-dismissedPeriod))
	if err != nil {
		return nil, err
	}
	f.Dismissed = nil // Include dismissed needs, so that a repeated request gets the same answer.
	all := recap.Make(f).Needs
	needs := recap.About(all, name)
	if message, err := s.Engine.Message(ctx, name); len(needs) == 0 && err == nil {
		needs = recap.About(all, string(message.ID))
	}
	if len(needs) == 0 {
		return nil, problem.New(drover.ProblemNotFound, "Nothing about %.80q needs you; `drover report` shows what does.", name)
	}
	var digests []string
	// A report with a shorter period may leave an old task out, and list its messages' needs in its place.
	f.Tasks = nil
	for _, need := range append(recap.About(recap.Make(f).Needs, name), needs...) {
		digests = append(digests, recap.Digest(need, f.Until))
	}
	return needs, s.Engine.Update(ctx, func(tx *engine.Tx) error {
		tx.Changes().Dismissals = append(tx.Changes().Dismissals, digests...)
		return nil
	})
}
