package session_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAMergeOutlastsARetryAndARestart(t *testing.T) {
	h, in := newHarness(), submit("m", drover.IfBusyQueue)
	h.state.Worktree, in.Merge = &drover.Worktree{Branch: "drover/s", Base: "base"}, &session.Merge{Base: "base", Commit: "tip"}
	for _, input := range []session.Input{
		in, session.Started{}, session.Prepared{}, session.Undelivered{Cause: rejection.Cause{Kind: drover.RejectedWriteFailed}},
	} {
		h.step(input)
	}
	retry := h.reloaded().Front()
	assert.Equal(t, []any{drover.OriginRetry, in.Merge}, []any{retry.Origin, retry.Merge})
}
