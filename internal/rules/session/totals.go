package session

import (
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// TotalsFor returns the totals as a new message would leave them, if it were admitted.
func (s State) TotalsFor(in Submit, totals budget.Totals) budget.Totals {
	if in.Opens && s.Worktree != nil && s.Parent == "" {
		limit := budget.Merge(in.TaskBudget, in.Message.Budget)
		if in.Bound {
			limit = budget.Tighter(in.TaskBudget, in.Message.Budget)
		}
		if limit = budget.InForce(limit); !limit.IsZero() {
			totals.Task = budget.Total{Name: s.Name, Limit: limit}
		}
	}
	if in.Batch.Name != "" {
		totals.Batch = in.Batch
	}
	return totals
}

// grant returns the limits that a message's work gets in full, however much its task has spent.
func (m Message) grant() drover.Budget {
	if m.Bound {
		return drover.Budget{}
	}
	return m.TermsAgain(time.Time{}).Budget
}

// granting returns the world as it is once a message's work has begun.
func (w World) granting(message *Message) World {
	var own budget.Spend
	if message.TakesUp != nil {
		own = message.TakesUp.Spent
	}
	w.Totals.Task = w.Totals.Task.Granting(message.grant(), own)
	return w
}

// resumedSpend is what the work that `drover resume` would give a new limit has spent.
func (s State) resumedSpend(world World) budget.Spend {
	switch {
	case s.Role.Review != "":
		return world.ReviewSpent
	case s.Work.Phase != "":
		return s.Work.Spent
	case s.LastHalt().Halt.Breach.Found():
		return s.LastHalt().Progress.Spent
	}
	return budget.Spend{}
}

// totalsAfter returns the totals as a resume leaves them.
func (s State) totalsAfter(in Resume, world World) budget.Totals {
	totals := world.Totals
	totals.Task = totals.Task.Granting(in.Budget, s.resumedSpend(world))
	totals.Batch.Limit = budget.Merge(totals.Batch.Limit, in.BatchBudget)
	return totals
}

func batchLine(world World) budget.Line {
	return budget.Line{Scope: budget.Batch, Limit: world.Totals.Batch.Limit, Spent: world.Totals.Batch.Spent}
}
