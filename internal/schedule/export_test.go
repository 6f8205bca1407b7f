package schedule

import (
	"context"

	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

func (s *Service) Keep(ctx context.Context, change schedulerules.Change) error {
	return s.keep(ctx, change)
}
