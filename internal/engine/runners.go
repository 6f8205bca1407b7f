package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/runner"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

func (e *Engine) startRunner(ctx context.Context, state session.State, start session.StartAgent) *runner.Runner {
	return runner.Start(ctx, &e.running, runner.Options{
		Host: runnerHost{e, state}, Adapters: e.opts.Adapters, Tracker: e.opts.Tracker, Home: e.opts.Home, Linger: e.opts.Linger, Log: e.opts.Log,
	}, state, start)
}

// A runnerHost is the [runner.Host] of one session.
type runnerHost struct {
	e     *Engine
	state session.State
}

func (h runnerHost) Config() config.Config { return h.e.config() }
func (h runnerHost) Now() time.Time        { return h.e.Now() }
func (h runnerHost) Draining() bool        { return h.e.draining() }

func (h runnerHost) Tell(ctx context.Context, inputs ...session.Input) {
	h.e.tell(ctx, h.state.Name, inputs...)
}

func (h runnerHost) Content(ctx context.Context, id drover.MessageID) (store.Content, error) {
	return h.e.opts.Store.Content(ctx, id)
}

func (h runnerHost) Prepare(ctx context.Context) (runner.Workspace, rejection.Cause) {
	if err := h.e.awaitFolder(ctx, h.state); err != nil {
		return runner.Workspace{}, rejection.Cause{Kind: drover.RejectedHostStopped}
	}
	env := h.e.workEnvironment(ctx, h.state)
	if err := h.e.setUpWorktree(ctx, h.state, env); err != nil {
		return runner.Workspace{}, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: text.Masker(env).Replace(err.Error())}
	}
	return runner.Workspace{Env: env, Sandbox: h.e.sandbox(h.state.Sandbox), Place: workplace(h.state)}, rejection.Cause{}
}

func (h runnerHost) Adjust(launch *agent.Launch) {
	for _, hooks := range h.e.hooks {
		if hooks.Launch != nil {
			hooks.Launch(h.state, launch)
		}
	}
}
