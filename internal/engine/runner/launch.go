package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
)

// launch starts the agent, or says why no message can have reached it.
func (r *Runner) launch(ctx context.Context, state session.State, start session.StartAgent) (agent.Conn, session.Started, rejection.Cause) {
	workspace, cause := r.host.Prepare(ctx)
	if cause.Kind != "" {
		return nil, session.Started{}, cause
	}
	cfg := r.host.Config()
	plan, cause := r.opts.Adapters.Plan(cfg, state.Agent, state.Dir, workspace.Env)
	if cause.Kind != "" {
		return nil, session.Started{}, cause
	}
	plan.Process.Env = append(plan.Process.Env, "DROVER_SESSION="+state.Name)
	plan.Process.Tracker = r.opts.Tracker
	how := agent.Launch{
		Process: plan.Process, Model: start.Model, Conversation: start.Conversation, Established: start.Established, Find: start.Find,
		CostSoFarMicroUSD: state.Spent.CostMicroUSD - state.CostBefore, RetryPatience: cfg.Continue.AgentRetries,
		BackgroundGrace: cfg.Continue.Background, Log: r.log,
	}
	r.host.Adjust(&how)
	plan.Process = how.Process
	r.zone, r.masker = zoneOf(plan.Process), text.Masker(plan.Process.Env)
	if r.hints.Confined, cause = plan.Confine(workspace.Sandbox, workspace.Place); cause.Kind != "" {
		return nil, session.Started{}, cause
	}
	r.watchRefusals(ctx)
	r.gate = gate.New(r.opts.Home, state.Dir, plan.Process.Env, cfg.KeyFiles()...)
	r.gate.Allow(slices.Concat(cfg.Sandbox.Write, plan.Agent.Write), cfg.Sandbox.Read)
	if state.Worktree != nil {
		r.gate.OpenWorktree(state.Worktree.Path)
	}
	traits := plan.Adapter.Traits()
	if r.hearsReasons = traits.HearsReasons; traits.SplitsTokens && !traits.Cost {
		r.prices = cfg.Agents[state.Agent].Prices
	}

	ctx, cancel := context.WithTimeout(ctx, cfg.StartTimeout)
	defer cancel()
	conn, cause := plan.Start(ctx, how)
	// In another login's folder, a history that is missing proves nothing.
	moved := plan.LoginDir() != state.LoginDir
	if conn != nil && moved && conn.Greeting().Forgot {
		launch.Dismiss(conn)
		conn, cause = nil, rejection.Cause{Kind: drover.RejectedRestartFailed}
	}
	if conn == nil {
		cause.Detail = r.masker.Replace(cmp.Or(r.hints.StartHint(cause.Detail), cause.Detail))
		if moved && cause.Kind == drover.RejectedRestartFailed {
			cause = rejection.Cause{Kind: drover.RejectedHistoryInOtherAccount, Detail: "it is in " + cmp.Or(state.LoginDir, "the agent's default folder")}
		}
		return nil, session.Started{}, cause
	}
	greeting := conn.Greeting()
	if moved && greeting.Evidence == recovery.Absent {
		greeting.Evidence = recovery.Unclear
	}
	r.log.Info("agent started", "version", greeting.Version, "conversation", greeting.Conversation)
	return conn, session.Started{
		Conversation: greeting.Conversation, Payer: plan.Payer(greeting.Payer), LoginDir: plan.LoginDir(), Sandbox: r.hints.Kind(),
		Resumes: greeting.Resumes, Forgot: greeting.Forgot, Evidence: greeting.Evidence,
	}, cause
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
