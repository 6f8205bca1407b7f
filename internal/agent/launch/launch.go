// Package launch turns a configured agent into a running one.
package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/acp"
	"github.com/drover-sh/drover/internal/agent/claude"
	"github.com/drover-sh/drover/internal/agent/codex"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Adapters picks the adapter for an agent.
type Adapters func(config.Agent) agent.Adapter

// RealAdapter is the [Adapters] of the product.
func RealAdapter(a config.Agent) agent.Adapter {
	switch a.Kind {
	case "claude":
		return claude.Adapter{}
	case "codex":
		return codex.Adapter{}
	default:
		return acp.Adapter{Preset: acp.Preset(a.Preset), AuthMethod: a.AuthMethod}
	}
}

// A Plan is an agent that can be started.
type Plan struct {
	Agent   config.Agent
	Adapter agent.Adapter
	Process proc.Spec
	// Path is the program. It is set as soon as it is found, also beside a cause.
	Path string

	// account and keySource are set for a named account that has them.
	account, keySource string
	briefing           string
}

// Plan works out how an agent runs for a caller, or the cause why it cannot.
func (adapters Adapters) Plan(cfg config.Config, name, dir string, env []string) (Plan, rejection.Cause) {
	configured, err := cfg.Agent(name)
	if err != nil {
		return Plan{}, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: err.Error()}
	}
	plan := Plan{Agent: configured, Adapter: adapters(configured), Process: spec(configured, dir, env)}
	if plan.Path, err = plan.Process.Resolve(); err != nil {
		return plan, rejection.Cause(*agent.SpawnError(err))
	}
	if account := cfg.Accounts[configured.Account]; account.Login != (config.Login{}) {
		if cause := plan.signIn(configured.Account, account); cause.Kind != "" {
			return plan, cause
		}
	}
	plan.dropSecrets(cfg)
	return plan, rejection.Cause{}
}

// Sketch is [Adapters.Plan] for an agent that need not be able to start.
func (adapters Adapters) Sketch(cfg config.Config, name, dir string, env []string) (Plan, error) {
	if _, err := cfg.Agent(name); err != nil {
		return Plan{}, err
	}
	plan, _ := adapters.Plan(cfg, name, dir, env)
	plan.dropSecrets(cfg)
	return plan, nil
}

func (p *Plan) dropSecrets(cfg config.Config) {
	p.Process.Env = cfg.WithoutSecrets(withoutAccountKeys(p.Process.Env, cfg.Accounts, p.Adapter.Traits().Login))
}

func spec(a config.Agent, dir string, env []string) proc.Spec {
	env = append(slices.Clone(env), "PWD="+dir)
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		env = append(env, name+"="+a.Env[name])
	}
	return proc.Spec{Command: a.Command, Dir: dir, Env: env}
}

// Footprint is what the agent needs of its sandbox.
func (p Plan) Footprint() agent.Footprint {
	if footprint := p.Adapter.Traits().Footprint; footprint != nil {
		return footprint(p.Process)
	}
	return agent.Footprint{}
}

// Confine puts the agent in its sandbox. It must be the last change before the start.
func (p *Plan) Confine(box confine.Sandbox, place confine.Place) (confine.Confined, rejection.Cause) {
	confined, err := box.Agent(p.Process, place, p.Footprint(), p.Agent)
	if err != nil {
		return confined, rejection.Cause{Kind: drover.RejectedStartFailed, Detail: err.Error()}
	}
	p.Process, p.briefing = confined.Spec, confined.Briefing()
	return confined, rejection.Cause{}
}

// LoginDir is where the agent will keep its conversations, or "" for its default.
func (p Plan) LoginDir() string {
	if variable := p.Adapter.Traits().Login.DirVariable; variable != "" {
		return p.Process.Getenv(variable)
	}
	return ""
}

// Start returns a ready agent, or else nil and the cause.
func (p Plan) Start(ctx context.Context, launch agent.Launch) (agent.Conn, rejection.Cause) {
	launch.Process, launch.Briefing = p.Process, p.briefing
	conn, err := p.Adapter.Start(ctx, launch)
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

// Dismiss ends an agent that was given no prompt, and returns when it is gone.
func Dismiss(conn agent.Conn) {
	conn.Close()
	for range conn.Events() { //nolint:revive // Nothing that it says matters now.
		// The channel closes when the process is gone.
	}
}

// DefaultAgent names the agent of a new session that asks for none.
func DefaultAgent(cfg config.Config, dir string, env []string) string {
	return cfg.PickAgent(func(a config.Agent) bool {
		_, err := spec(a, dir, env).Resolve()
		return err == nil
	}).Name
}

// Installed names the agents whose programs are there.
func Installed(cfg config.Config, env []string) []string {
	return slices.DeleteFunc(cfg.AgentNames(), func(name string) bool {
		_, err := spec(cfg.Agents[name], "/", env).Resolve()
		return err != nil
	})
}

// Fingerprint changes whenever an agent, its account or the sandbox is configured anew.
// It may hold secrets, and is only for comparing.
func Fingerprint(cfg config.Config, name string) string {
	configured := cfg.Agents[name]
	return fmt.Sprint(configured, cfg.Accounts[configured.Account].Login, cfg.Sandbox)
}

// KeyVersion changes whenever a key file is replaced.
func KeyVersion(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime(), info.Size())
}
