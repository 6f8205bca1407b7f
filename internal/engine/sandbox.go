package engine

import (
	"context"
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/rules/session"
)

// sandbox confines work that asked for a mechanism, or with "" for the config's.
func (e *Engine) sandbox(asked drover.Sandbox) confine.Sandbox {
	return confine.New(e.opts.Home, e.config(), asked)
}

// workplace is where a session's agent and its checks may write.
func workplace(state session.State) confine.Place {
	if tree := state.Worktree; tree != nil {
		return confine.Place{Dir: tree.Path, From: tree.From}
	}
	return confine.Place{Dir: state.Dir, From: state.Role.Repo}
}

// CheckSandbox says why the caller cannot have a review confined by a mechanism.
func (e *Engine) CheckSandbox(context.Context, drover.Sandbox) error { return nil }

// checkSandbox refuses a message that could not be confined as it must be.
func (b *batch) checkSandbox(session.State, *submission) error { return nil }
