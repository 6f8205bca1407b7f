package engine

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A Cluster is the set of hosts that share an engine's store. It is either one machine, which
// is a cluster of one host without a name, or a [Fleet].
type Cluster interface {
	// Host is this host's name. It is empty on one machine.
	Host() string
	// Hosts lists a fleet's hosts by name.
	Hosts(ctx context.Context) ([]drover.Host, error)
	// DrainHost stops a host from taking new sessions, or lets it take them again.
	DrainHost(ctx context.Context, name string, drain bool) (drover.Host, error)
	// RetireHost ends all the work that waits for a host which is away. It is safe to repeat.
	RetireHost(ctx context.Context, name string) (drover.Host, error)
	// OnlyOn returns nil if a host is this one. Otherwise it returns [Elsewhere], or says that the host is away.
	OnlyOn(ctx context.Context, host string) error

	// These run off the loop.
	join(e *Engine)
	// hosts reads one host, or with "" all of them.
	hosts(ctx context.Context, only string) (store.Hosts, error)
	ask(ctx context.Context, host string, request []byte) ([]byte, error)
	// check refuses a request that no host could ever serve.
	check(request drover.Request) error
	// chooseAgent may pick another agent for a new session than this host would.
	chooseAgent(ctx context.Context, cfg config.Config, sub *submission) (string, error)
	errStopped() error

	// Each batch calls begin, then catchUp once the sessions have been taken up, and at last finish.
	begin(b *batch)
	catchUp(b *batch)
	finish(b *batch)
	// offer places a new session on this host, or leaves it for any suitable host. It returns the reason why
	// the session cannot start, if there is one.
	offer(b *batch, state *session.State, sub *submission) (rejection.Cause, error)
	// leave is called when the last agent is gone.
	leave(ctx context.Context)
}

// alone is the cluster of one machine.
type alone struct{ e *Engine }

func (*alone) Host() string { return "" }

func (*alone) Hosts(context.Context) ([]drover.Host, error) { return []drover.Host{}, nil }

func (*alone) DrainHost(context.Context, string, bool) (drover.Host, error) {
	return drover.Host{}, problem.NoFleet()
}

func (*alone) RetireHost(context.Context, string) (drover.Host, error) {
	return drover.Host{}, problem.NoFleet()
}

func (*alone) OnlyOn(context.Context, string) error { return nil }

func (a *alone) join(e *Engine) { a.e = e }

func (*alone) hosts(context.Context, string) (store.Hosts, error) { return store.Hosts{{}}, nil }

func (*alone) ask(context.Context, string, []byte) ([]byte, error) { return nil, problem.NoFleet() }

// check may start a process to try the sandbox.
func (a *alone) check(request drover.Request) error {
	if len(request.Labels) > 0 {
		return problem.LabelsWithoutFleet(request.Labels)
	}
	_, err := a.e.sandbox(request.Sandbox).Mechanism()
	return problem.Invalid(err)
}

func (*alone) chooseAgent(_ context.Context, cfg config.Config, sub *submission) (string, error) {
	_, err := cfg.Agent(sub.message.Agent)
	return sub.message.Agent, problem.Invalid(err)
}

func (*alone) errStopped() error { return problem.ShuttingDown() }

// begin moves every deadline back if the clock was set back. A jump ahead needs no handling: it looks as
// if the machine had slept, and waits just end.
func (*alone) begin(b *batch) {
	if by := b.table.clock.Sub(b.at); by > recheckEvery {
		b.opts.Log.Warn("the clock was set back", "by", by)
		for name, holds := range b.table.holds {
			b.setHolds(name, holds.Change(func(hold account.Hold) account.Hold { return hold.Earlier(by) }))
		}
		b.stepAll(session.ClockSetBack{By: by})
	}
	b.table.clock = b.at
}

func (*alone) catchUp(*batch) {}

func (*alone) finish(*batch) {}

func (*alone) offer(_ *batch, _ *session.State, sub *submission) (rejection.Cause, error) {
	return sub.startFault, nil
}

func (*alone) leave(context.Context) {}

// hostless reports whether a session has no host yet, or one that is away. Any host may step such a
// session, but starts nothing for it and drops it from the table after the batch.
func (b *batch) hostless(state session.State) bool { return b.tx.Hosts.Named(state.Host).Away }

func (b *batch) elsewhere(state session.State) error {
	if b.table.owns(state) || b.hostless(state) {
		return nil
	}
	return Elsewhere{state.Host}
}

// stepHostless is stepAll for the unsettled sessions that have no live host.
func (b *batch) stepHostless(input session.Input) error {
	if !b.tx.Lock() {
		return nil
	}
	unsettled, err := b.tx.Store.UnsettledSessions(b.ctx)
	for _, stored := range unsettled {
		if _, loaded := b.table.sessions[stored.Name]; !loaded && b.hostless(stored.State) {
			b.step(stored.State, input)
		}
	}
	return err
}

func (b *batch) probedElsewhere(account string) bool {
	return slices.ContainsFunc(b.tx.Hosts, func(host store.Host) bool {
		return host.Name != b.table.host && !host.Away && slices.Contains(host.Load.Probes, account)
	})
}

// hostWait says why no host runs a session, and is nil if one does.
func hostWait(hosts store.Hosts, state session.State) *drover.Wait {
	switch host := hosts.Named(state.Host); {
	case state.Host == "" && state.Need != nil:
		return state.Need.Wait(hosts.Views())
	case host.Away || host.Lapsed:
		return placement.AwayWait(state.Host)
	}
	return nil
}
