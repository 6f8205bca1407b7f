package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

// AgentSpec is how a configured agent runs for a caller with the given environment.
func AgentSpec(a config.Agent, dir string, env []string) proc.Spec {
	env = append(slices.Clone(env), "PWD="+dir)
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		env = append(env, name+"="+a.Env[name])
	}
	return proc.Spec{Command: a.Command, Dir: dir, Env: env}
}

// DefaultAgent is the agent of a new session that names none.
func DefaultAgent(cfg config.Config, dir string, env []string) config.Agent {
	return cfg.PickAgent(func(a config.Agent) bool {
		_, err := AgentSpec(a, dir, env).Resolve()
		return err == nil
	})
}

// launch starts the agent, or says why no message can have reached it.
func (r *runner) launch(ctx context.Context, state session.State, start session.StartAgent) (agent.Conn, rejection.Cause) {
	cfg := r.engine.config()
	configured, err := cfg.Agent(state.Agent)
	if err != nil {
		return nil, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: err.Error()}
	}
	env, err := r.engine.envs.read(state.Name)
	if err != nil {
		return nil, rejection.Cause{Kind: drover.RejectedHostFault, Detail: err.Error()}
	}
	if env == nil {
		env = r.engine.opts.Env
	}
	spec := AgentSpec(configured, state.Dir, env)
	spec.Env = append(spec.Env, "DROVER_SESSION="+state.Name)
	spec.Herd = r.engine.opts.Herd
	r.zone = zoneOf(spec)

	ctx, cancel := context.WithTimeout(ctx, cfg.StartTimeout)
	defer cancel()
	return StartAgent(ctx, r.engine.opts.Adapters, configured.Kind, agent.Launch{
		Process: spec, Model: start.Model, Conversation: start.Conversation, Established: start.Established,
		Find: start.Find, CostSoFarMicroUSD: state.Usage.CostMicroUSD, BackgroundGrace: cfg.Continue.Background, Log: r.log,
	})
}

// StartAgent returns a ready agent, or else nil and the cause.
func StartAgent(ctx context.Context, adapters map[config.Kind]agent.Adapter, kind config.Kind, launch agent.Launch) (agent.Conn, rejection.Cause) {
	adapter, supported := adapters[kind]
	if !supported {
		return nil, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: fmt.Sprintf("drover cannot drive agents of kind %s yet", kind)}
	}
	conn, err := adapter.Start(ctx, launch)
	if err == nil {
		return conn, rejection.Cause{}
	}
	if startErr, ok := errors.AsType[*agent.StartError](err); ok {
		return nil, rejection.Cause(*startErr)
	}
	if ctx.Err() != nil {
		return nil, rejection.Cause{Kind: drover.RejectedHostStopped, Detail: "it was not ready within start_timeout"}
	}
	return nil, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: err.Error()}
}

// zoneOf is the zone in which an agent prints a time that names none.
func zoneOf(spec proc.Spec) *time.Location {
	if name := strings.TrimPrefix(spec.Getenv("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return time.Local
}
