package engine

import (
	"cmp"
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

// pinned reports whether a new session must stay on the host that opens it, since it
// works with that host's own repository.
func (sub *submission) pinned() bool {
	return sub.role.Review != "" || sub.request.Review || sub.lacksRepo || sub.worktree != nil && sub.worktree.Repo == ""
}

// withLabels is nil if this host has them, and otherwise names the best that does.
func (e *Engine) withLabels(ctx context.Context, labels drover.Labels, agent string) error {
	if len(labels) == 0 {
		return nil
	}
	hosts, err := e.hosts(ctx)
	switch {
	case err != nil:
		return err
	case hosts == nil:
		return errNoFleet(labels)
	case placement.Matches(hosts.Named(e.Host()).Profile.Labels, labels):
		return nil
	}
	views := hosts.Views()
	if err := placement.CheckOffered(views, labels); err != nil {
		return Invalid(err)
	}
	need := placement.Need{Agent: cmp.Or(agent, fleetAgent(e.config(), views, labels)), Labels: labels}
	if best, found := need.Best(views); found {
		return Elsewhere{best.Name}
	} else if !need.SuitsAny(views) {
		return Invalid(need.Lack())
	}
	return Problem(drover.ProblemConflict, "Work on a host's own repository cannot wait for one, and %s; see `drover host list`.", need.Wait(views).Label)
}

func errNoFleet(labels drover.Labels) error {
	return Problem(drover.ProblemInvalidRequest, "No host has %s, since this daemon is in no fleet; leave out --label.", placement.Words(labels))
}

// fleetAgent is the default agent among those of the hosts with some labels.
func fleetAgent(cfg config.Config, hosts []drover.Host, labels drover.Labels) string {
	return cfg.PickAgent(func(agent config.Agent) bool {
		return placement.Need{Agent: agent.Name, Labels: labels}.SuitsAny(hosts)
	}).Name
}

// offerNew gives a new session what it needs of a host, and this one if that suits. A
// fault here is no reason to turn it away while another host may do.
func (b *batch) offerNew(state *session.State, sub *submission) (fault rejection.Cause, err error) {
	labels := sub.request.Labels
	if b.turn == nil && len(labels) > 0 {
		return fault, errNoFleet(labels)
	} else if b.turn == nil {
		return sub.startFault, nil
	}
	hosts, self := b.turn.Hosts.Views(), b.self()
	if sub.pinned() {
		if self.State == drover.HostDraining && sub.origin != drover.OriginReview {
			return fault, Problem(drover.ProblemConflict,
				"Host %s is draining, and this would work on its repository; use --repo, or `drover host resume %[1]s`.", self.Name)
		}
		return sub.startFault, nil
	}
	if err := placement.CheckOffered(hosts, labels); err != nil {
		return fault, Invalid(err)
	}
	need := placement.Need{Agent: state.Agent, Model: string(sub.message.Model), Labels: labels, Finder: self.Name}
	if sub.startFault.Kind != "" {
		need = need.Without(self.Name)
	}
	if !need.SuitsAny(hosts) {
		if _, err := b.cfg.Agent(state.Agent); err != nil || !placement.Matches(self.Labels, labels) {
			return fault, Invalid(need.Lack())
		}
		return sub.startFault, nil
	}
	if state.Need = &need; !b.takes(need) {
		state.Host = ""
	}
	return fault, nil
}

func (b *batch) self() drover.Host { return b.turn.Hosts.Named(b.Host()).View() }

func (b *batch) takes(need placement.Need) bool {
	self := b.self()
	return self.State == drover.HostUp && need.Suits(self)
}

// checkLabels refuses those that a session's host lacks.
func (b *batch) checkLabels(state session.State, labels drover.Labels) error {
	switch {
	case len(labels) == 0:
	case b.turn == nil:
		return errNoFleet(labels)
	case state.Need != nil && placement.Matches(state.Need.Labels, labels):
	case !placement.Matches(b.turn.Hosts.Named(state.Host).Profile.Labels, labels):
		return Problem(drover.ProblemConflict,
			"Session %s is not on a host with %s, and only a new one can choose; leave out --label or -s.", state.Name, placement.Words(labels))
	}
	return nil
}
