package engine

import (
	"cmp"
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

// pinned reports whether a new session must stay on the host that opens it, since it
// works with that host's own repository.
func (sub *submission) pinned() bool {
	return sub.Role.Review != "" || sub.lacksRepo || (sub.request.Review || sub.worktree != nil) && sub.request.Repo == ""
}

// withLabels returns nil if this host has the labels, and otherwise [Elsewhere] for the best host that does.
func (e *Engine) withLabels(ctx context.Context, labels drover.Labels, agent string) error {
	if len(labels) == 0 {
		return nil
	}
	hosts, err := e.Cluster.hosts(ctx, "")
	switch {
	case err != nil:
		return err
	case placement.Matches(hosts.Named(e.table.host).Profile.Labels, labels):
		return nil
	}
	views := hosts.Views()
	if err := placement.CheckOffered(views, labels); err != nil {
		return problem.Invalid(err)
	}
	need := placement.Need{Agent: cmp.Or(agent, fleetAgent(e.config(), views, labels)), Labels: labels}
	if best, found := need.Best(views); found {
		return Elsewhere{best.Name}
	} else if !need.SuitsAny(views) {
		return problem.Invalid(need.Lack())
	}
	return problem.CannotWaitForHost(need.Wait(views))
}

// fleetAgent is the default agent among those of the hosts with some labels.
func fleetAgent(cfg config.Config, hosts []drover.Host, labels drover.Labels) string {
	return cfg.PickAgent(func(agent config.Agent) bool {
		return placement.Need{Agent: agent.Name, Labels: labels}.SuitsAny(hosts)
	}).Name
}

// chooseAgent looks among the agents of other hosts, if the request names none and this host's will not do.
func (f *Fleet) chooseAgent(ctx context.Context, cfg config.Config, sub *submission) (string, error) {
	labels := sub.request.Labels
	if sub.request.Agent != "" || sub.startFault.Kind == "" && len(labels) == 0 {
		return sub.message.Agent, nil
	}
	hosts, err := f.hosts(ctx, "")
	if theirs := (placement.Need{Agent: fleetAgent(cfg, hosts.Views(), labels), Labels: labels}); theirs.SuitsAny(hosts.Views()) {
		return theirs.Agent, err
	}
	return sub.message.Agent, err
}

// offer records what a new session needs of a host, and keeps it here if this host suits it. An agent
// that cannot start here does not reject the session while another host may suit.
func (*Fleet) offer(b *batch, state *session.State, sub *submission) (fault rejection.Cause, err error) {
	labels := sub.request.Labels
	hosts, self := b.tx.Hosts.Views(), b.self()
	if sub.pinned() {
		if self.State == drover.HostDraining && sub.Origin != drover.OriginReview {
			return fault, problem.HostDraining(self.Name)
		}
		return sub.startFault, nil
	}
	if err := placement.CheckOffered(hosts, labels); err != nil {
		return fault, problem.Invalid(err)
	}
	need := placement.Need{Agent: state.Agent, Model: string(sub.message.Model), Labels: labels, Finder: self.Name}
	if sub.startFault.Kind != "" {
		need = need.Without(self.Name)
	}
	if !need.SuitsAny(hosts) {
		if _, err := b.cfg.Agent(state.Agent); err != nil || !placement.Matches(self.Labels, labels) {
			return fault, problem.Invalid(need.Lack())
		}
		return sub.startFault, nil
	}
	if state.Need = &need; !b.takes(need) {
		state.Host = ""
	}
	return fault, nil
}

func (b *batch) self() drover.Host { return b.tx.Hosts.Named(b.table.host).View() }

func (b *batch) takes(need placement.Need) bool {
	self := b.self()
	return self.State == drover.HostUp && need.Suits(self)
}

// checkLabels refuses labels that the session's host lacks.
func (b *batch) checkLabels(state session.State, labels drover.Labels) error {
	switch {
	case len(labels) == 0:
	case state.Need != nil && placement.Matches(state.Need.Labels, labels):
	case !placement.Matches(b.tx.Hosts.Named(state.Host).Profile.Labels, labels):
		return problem.SessionLacksLabels(state.Name, labels)
	}
	return nil
}
