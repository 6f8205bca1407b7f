package engine

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/confine"
)

// sandbox returns the sandbox with the given mechanism, or for "" with the config's.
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

// Git returns the environment and the sandbox for drover's own git in a session's folder.
func (e *Engine) Git(state session.State) checkpoint.Git {
	return checkpoint.Git{Env: e.callerEnv(nil), Sandbox: e.sandbox(state.Sandbox)}
}
