package daemon

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// A keptCleaner removes the files of closed worktrees once their time is up.
type keptCleaner struct{ home home.Home }

func (c keptCleaner) Run(ctx context.Context) {
	for ctx.Err() == nil {
		worktree.SweepKept(c.home, time.Now())
		_ = sleep.For(ctx, time.Hour)
	}
}
