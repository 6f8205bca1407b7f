package session

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Ledger returns all the budgets that apply to a message which has spent nothing yet. raise is merged into
// the session's budget.
func (s State) Ledger(world World, message, raise drover.Budget) budget.Ledger {
	return budget.Ledger{
		{Scope: budget.Day, Limit: world.Guards.DayBudget, Spent: world.Today},
		{Scope: budget.Session, Limit: budget.Merge(budget.Merge(world.Guards.SessionBudget, s.Budget), raise), Spent: s.Spent},
		batchLine(world),
		{Scope: budget.Review, Limit: world.Guards.ReviewBudget, Spent: world.ReviewSpent},
		{Scope: budget.Message, Limit: message, Default: budget.DefaultUnder(world.Guards.ReviewBudget)},
		// It comes last, so that work which has used up its own limit too is told of that.
		{Scope: budget.Task, Limit: world.Totals.Task.Limit, Spent: world.Totals.Task.Spent, Own: s.resumedSpend(world)},
	}
}

// resumable returns the name that `drover resume` needs to raise this session's budget: that of its review
// if it has one, or else its own.
func (s State) resumable() string { return cmp.Or(string(s.Role.Review), s.Name) }

// ledger returns the budgets of the current work, with what it has spent.
func (s *step) ledger() budget.Ledger {
	return s.Ledger(s.world, s.Work.head().Budget, drover.Budget{}).With(s.Work.Spent)
}

func (in Spent) apply(s *step) {
	s.spend(in.Spend)
	if s.Work.Phase != Running {
		return
	}
	if breach := s.ledger().Exhausted(); breach.Found() {
		// The call that crossed the limit is paid for, and may be the last one needed.
		cut := s.overBudget(breach)
		cut.Yields = !s.AtGate()
		s.halt(cut)
	}
}

// spend charges every budget at once.
func (s *step) spend(spent budget.Spend) {
	s.Spent, s.duties.Spent = s.Spent.Plus(spent), s.duties.Spent.Plus(spent)
	s.world.Today, s.world.ReviewSpent = s.world.Today.Plus(spent), s.world.ReviewSpent.Plus(spent)
	s.world.Totals = s.world.Totals.Plus(spent)
	if s.Work.Phase == "" || s.Work.Phase == Starting && s.Work.Continue == nil {
		return // This is late usage of an earlier message.
	}
	s.Work.Spent = s.Work.Spent.Plus(spent)
	for _, message := range []*Message{s.Work.Continue, s.Work.head()} {
		if message != nil {
			message = s.edit(message)
			message.Usage, message.WorkMs = message.Usage.Plus(spent.Usage), message.WorkMs+spent.WorkMs
		}
	}
	if spent.Usage != (drover.Usage{}) {
		s.record(drover.Event{Type: drover.EventUsage, Usage: new(s.Work.head().Usage)})
	}
}

// tellOfUnreportedSpend adds a notice if the agent reported no spend that a budget limits. For an agent
// that drover knows only by its protocol, that shows only after a turn.
func (s *step) tellOfUnreportedSpend() {
	ledger, spent := s.ledger(), s.Work.Spent
	if ledger.Limits(budget.Cost) && spent.CostMicroUSD == 0 {
		s.notice("The agent reported no cost, so the budget for cost could not be checked.")
	}
	if ledger.Limits(budget.Tokens) && spent.Tokens == 0 {
		s.notice("The agent reported no tokens, so the budget for tokens could not be checked.")
	}
}

// apply holds the account if its plan is used beyond its terms. A reserve holds only work that has yet to
// start. Overage costs money, so it also ends this turn, which continues when the plan has room again.
func (in PlanUsage) apply(s *step) {
	s.duties.Windows = in.Windows
	terms := s.world.Guards.Terms
	whole, model := terms.Holds(in.Windows, in.Overage, s.world.Now)
	if !whole.Placed() && !model.Placed() || s.Work.Phase != Running {
		return
	}
	before := s.hold()
	s.holdForTerms(whole, false)
	s.holdForTerms(model, true)
	if !before.Blocks(s.world.Now) {
		s.notice(fmt.Sprintf("Account %s is held (%s); to go on, change reserve or overage under [accounts.%[1]s], "+
			"then use `drover resume --account %[1]s`.", s.world.Account, s.hold().Label))
	}
	if terms.Forbid(in.Overage) && s.Work.Cut.Kind == "" {
		s.interrupt(Cut{Kind: CutOverage, Detail: "The plan is used up, and further calls would be paid for."})
	}
}

func (s *step) holdForTerms(hold account.Hold, oneModel bool) {
	if !hold.Placed() {
		return
	}
	if !hold.NeedsPerson() {
		hold.Until = hold.Until.Add(s.world.Policy.ResetMargin)
	}
	s.placeHold(hold, oneModel)
}
