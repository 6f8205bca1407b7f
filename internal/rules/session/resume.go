package session

import (
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// takeUpPrompt is the whole text of the message that follows a raised budget.
const takeUpPrompt = "Your last turn was ended because its budget ran out, and the person has now given you more. " +
	"Carry on from where you were, and do not begin again or redo finished steps."

// LastHalt returns the halt that a resume is about, if any.
func (s State) LastHalt() Pause {
	if s.Halted() {
		return s.Pause
	}
	return s.LeftOff
}

// PlanResume works out what a resume does, or why it could do no good. halted is
// the message that [State.LastHalt] names, if any. Work that a budget
// halted is taken up if all its budgets now have room.
func (s State) PlanResume(raise drover.Raise, halted *Message, world World) (Resume, error) {
	plan, breach := Resume{Budget: raise.Budget, SessionBudget: raise.SessionBudget, BatchBudget: raise.BatchBudget}, s.LastHalt().Halt.Breach
	raises := !raise.Budget.IsZero() || !raise.SessionBudget.IsZero() || !raise.BatchBudget.IsZero()
	switch {
	case !raise.BatchBudget.IsZero() && s.Shares.Batch == "":
		return plan, errors.New("this session is in no batch that has a budget; use a --max flag in place of --batch-max")
	case breach.Scope == budget.Batch && raise.BatchBudget.IsZero() && (budget.Ledger{batchLine(world)}).Recheck(breach).Found():
		plan.Budget, plan.BatchBudget = drover.Budget{}, raise.Budget
	case breach.Scope == budget.Session:
		// The same model call may have used up the message's own limit too, and no other flag could raise
		// that.
		plan.SessionBudget = budget.Merge(raise.Budget, raise.SessionBudget)
		own := budget.Line{Scope: budget.Message, Limit: halted.Budget, Default: budget.Default(), Spent: s.LastHalt().Progress.Spent}
		task := budget.Line{Scope: budget.Task, Limit: world.Totals.Task.Limit, Spent: world.Totals.Task.Spent}
		plan.Budget = budget.Merge(task.WhereSpent(plan.SessionBudget), own.WhereSpent(plan.SessionBudget))
	case !breach.Found() && s.Work.Phase == "" && !raise.Budget.IsZero() && s.Shares.Task == "":
		return plan, errors.New("no message of this session is running or was halted by a budget; add --budget-for session to set the session's own")
	}
	world.Totals = s.totalsAfter(plan, world)
	if shared := s.Ledger(world, drover.Budget{}, plan.SessionBudget).Exhausted(); shared.Found() && shared.Scope != budget.Task {
		// A resume would only have admission turn the whole queue away. A task's message may bring its own budget.
		return plan, s.stillSpent(shared)
	}
	if !breach.Found() || halted.RetriedAs != "" || !s.Halted() && !raises {
		return plan, nil
	}

	world.Totals.Task = world.Totals.Task.Granting(budget.Merge(halted.grant(), plan.Budget), s.resumedSpend(world))
	limit := budget.Merge(halted.Budget, plan.Budget)
	ledger := s.Ledger(world, limit, plan.SessionBudget).With(s.LastHalt().Progress.Spent)
	left := ledger.Recheck(breach)
	if !left.Found() {
		left = ledger.Exhausted()
	}
	switch {
	case !left.Found():
		terms := halted.TermsAgain(world.Now)
		terms.Budget = budget.Merge(terms.Budget, plan.Budget)
		plan.TakeUp = &Submit{Excerpt: takeUpPrompt, Terms: &terms, Merge: halted.Merge, Bound: halted.Bound, Message: drover.Message{
			ID: world.NewID(), Session: s.Name, Origin: drover.OriginContinue, Agent: s.Agent, Dir: s.Dir,
			Model: halted.Model, Policy: halted.Policy, Budget: limit, Verify: halted.Verify, Title: halted.Title, ContinueOf: halted.ID,
		}}
		if !terms.Deadline.IsZero() {
			plan.TakeUp.Message.Deadline = new(terms.Deadline.UTC())
		}
	case left.Scope != budget.Batch && raise.Budget.IsZero() && raise.SessionBudget.IsZero():
		// A batch's raise stands for its other sessions, although this work has used up another limit too.
	case raises:
		return plan, s.stillSpent(left)
	}
	return plan, nil
}

func (s State) stillSpent(breach budget.Breach) error {
	return fmt.Errorf("%s, and a limit counts all that was spent; %s", breach, breach.Remedy(s.Name))
}

func (in Resume) apply(s *step) {
	s.world.Totals, s.LeftOff = s.totalsAfter(in, s.world), s.LastHalt()
	progress := s.LeftOff.Progress
	s.liftPause()
	s.Budget = budget.Merge(s.Budget, in.SessionBudget)
	if s.Work.Phase != "" && !in.Budget.IsZero() {
		head := s.edit(s.Work.head())
		head.Budget, head.Raised = budget.Merge(head.Budget, in.Budget), budget.Merge(head.Raised, in.Budget)
	}
	if s.Work.Phase == Waiting {
		s.Work.Wait.Until = s.world.Now
	}
	if in.TakeUp != nil {
		s.LeftOff = Pause{}
		takeUp := *in.TakeUp
		takeUp.TakesUp = &progress
		takeUp.apply(s)
	}
	// The session that the person named is the one to try a held account.
	s.tryNow(s.NextModel())
	Offer{}.apply(s)
}
