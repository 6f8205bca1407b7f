package engine

import (
	"cmp"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

func guardsOf(cfg config.Config, account string) session.Guards {
	return session.Guards{
		DefaultPolicy: cfg.Policies.Default, LoopBreaker: cfg.LoopBreaker, ApprovalTimeout: cfg.ApprovalTimeout,
		MessageBudget: cfg.Budgets.Message, SessionBudget: cfg.Budgets.Session, DayBudget: cfg.DayBudget(account),
		Terms: cfg.Accounts[account].Terms,
	}
}

// DayOf names the day whose budget a moment counts against.
func DayOf(moment time.Time) string { return moment.Local().Format(time.DateOnly) }

func (b *batch) spentToday(account string) budget.Spend {
	key := store.AccountDay{Account: account, Day: b.day}
	if spent, changed := b.changes.Days[key]; changed {
		return spent
	}
	return b.table.days[key]
}

// goByDay has the commit check that other hosts have not used up a day's budget meanwhile.
func (b *batch) goByDay(account string, limit drover.Budget) {
	key := store.AccountDay{Account: account, Day: b.day}
	b.changes.DaysSeen[key] = budget.Total{Limit: limit, Spent: b.table.days[key]}
}

func (b *batch) spendToday(account string, spent budget.Spend) {
	if !spent.IsZero() {
		b.changes.Days[store.AccountDay{Account: account, Day: b.day}] = b.spentToday(account).Plus(spent)
	}
}

// checkGuards refuses a message that asks for more than its sender may, or whose guards could not do their work.
func (b *batch) checkGuards(state session.State, sub *submission, opens bool) error {
	request := sub.request
	// A retry or a review only repeats what was allowed once.
	if sub.token.ID != "" && !sub.approves.Covers(state.Name) && sub.Origin == drover.OriginPerson {
		if b.loosens(state, sub.asked) {
			return problem.Loosens()
		}
		if err := cmp.Or(problem.WithOtherSandbox(request.Sandbox, b.cfg.Sandbox.Mechanism), problem.WithUngated(sub.asked)); err != nil {
			return err
		}
	}
	if state.Worktree == nil && sub.folderFault != nil {
		return problem.Invalid(sub.folderFault)
	}
	if _, err := b.cfg.Policies.Get(cmp.Or(request.Policy, state.Policy)); err != nil {
		return problem.PolicyGone(err)
	}
	input := session.Submit{Message: sub.message}
	b.share(&input, state, sub, opens)
	return b.checkBudgets(state, request.Budget, request.SessionBudget, state.TotalsFor(input, b.totalsOf(state.Shares)))
}

func (b *batch) loosens(state session.State, request drover.Request) bool {
	guards := b.world(state).Guards
	return policy.Loosens(request.Policy, cmp.Or(state.Policy, guards.DefaultPolicy)) ||
		budget.Loosens(request.Budget, guards.MessageBudget) ||
		request.Batch.ID != "" && differs(state.Shares.Batch, request.Batch.ID) ||
		budget.Raises(request.SessionBudget, budget.Merge(guards.SessionBudget, state.Budget))
}

// checkBudgets refuses budgets that drover could not enforce on the session's agent. message, raise and totals
// are the budgets that a request would add.
func (b *batch) checkBudgets(state session.State, message, raise drover.Budget, totals budget.Totals) error {
	world := b.world(state)
	world.Totals = totals
	ledger := state.Ledger(world, budget.Merge(world.Guards.MessageBudget, message), raise)
	return b.enforceable(b.cfg, state.Agent, ledger)
}

func (e *Engine) enforceable(cfg config.Config, agent string, ledger budget.Ledger) error {
	configured := cfg.Agents[agent]
	traits := e.opts.Adapters(configured).Traits()
	reports := budget.Reporting{Tokens: traits.LiveTokens, Priceable: traits.LiveTokens && traits.SplitsTokens}
	reports.Cost = traits.Cost || reports.Priceable && configured.Prices != budget.Prices{}
	return problem.Invalid(ledger.Enforceable(agent, reports))
}

// normalBudgets checks budgets from outside, in place.
func normalBudgets(budgets ...*drover.Budget) error {
	for _, limits := range budgets {
		var err error
		if *limits, err = budget.Normal(*limits); err != nil {
			return problem.Invalid(err)
		}
	}
	return nil
}
