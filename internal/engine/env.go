package engine

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
)

// keepEnv makes sure that the caller's environment is on disk before the commit. The loop writes no
// file, so keepEnv may return a prerequisite. Call it before a job's first change.
func (b *batch) keepEnv(name string, caller *drover.Caller) error {
	if caller == nil || len(caller.Env) == 0 || b.envs.Want(name, caller.Env) {
		return nil
	}
	e := b.Engine
	return prerequisite(func(ctx context.Context) (func(), error) {
		release, err := e.envs.Stage(ctx, name, caller.Env)
		if err == nil || ctx.Err() != nil {
			return release, err
		}
		e.warnOfStore(err)
		return nil, problem.Store(err)
	})
}

func (b *batch) removeEnv(name string) {
	if envs, life := b.envs, context.WithoutCancel(b.ctx); envs.Forget(name) {
		b.running.Go(func() { envs.Sweep(life, name) })
	}
}

// environment returns the environment of the latest command for a session, or else the daemon's.
func (e *Engine) environment(name string) []string {
	return e.config().WithoutSecrets(e.wholeEnvironment(name))
}

func (e *Engine) wholeEnvironment(name string) []string {
	if env := e.envs.Get(name); env != nil {
		return env
	}
	return e.opts.Env
}

// callerEnv returns the caller's environment without drover's own secrets, since even `git status` can
// run a repository's filters.
func (e *Engine) callerEnv(caller *drover.Caller) []string {
	env := e.opts.Env
	if caller != nil && len(caller.Env) > 0 {
		env = caller.Env
	}
	return e.config().WithoutSecrets(env)
}

// workEnvironment is environment with the variables that features add for a session's own processes.
func (e *Engine) workEnvironment(ctx context.Context, state session.State) []string {
	env := e.environment(state.Name)
	for _, hooks := range e.hooks {
		if hooks.Environment != nil {
			env = append(slices.Clip(env), hooks.Environment(ctx, state)...)
		}
	}
	return env
}
