package engine

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/text"
)

// prepareFolder readies a session's folder for the message that is about to be handed over.
func (e *Engine) prepareFolder(ctx context.Context, state session.State) session.Prepared {
	env, err := e.environment(state.Name)
	if err != nil {
		return session.Prepared{Cause: rejection.Cause{Kind: drover.RejectedHostFault, Detail: err.Error()}}
	}
	if err := (&runner{engine: e}).setUpWorktree(ctx, state, e.config(), env); err != nil {
		return session.Prepared{Cause: rejection.Cause{Kind: drover.RejectedStartFailed, Detail: text.Masker(env).Replace(err.Error())}}
	}
	return session.Prepared{}
}
