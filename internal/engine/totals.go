package engine

import (
	"reflect"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// total reads a shared budget once in each transaction.
func (b *batch) total(scope budget.Scope, name string) budget.Total {
	key := store.TotalKey{Scope: scope, Name: name}
	total, known := b.totals[key]
	if !known && name != "" {
		var err error
		total, err = b.tx.Total(key)
		b.fail(err)
		b.totals[key], b.changes.TotalsSeen[key] = total, total
	}
	return total
}

func (b *batch) totalsOf(shares budget.Shares) budget.Totals {
	return budget.Totals{Task: b.total(budget.Task, shares.Task), Batch: b.total(budget.Batch, shares.Batch)}
}

func (b *batch) keepTotal(scope budget.Scope, total budget.Total) {
	if total.Name != "" && !reflect.DeepEqual(total, b.total(scope, total.Name)) {
		key := store.TotalKey{Scope: scope, Name: total.Name}
		b.totals[key], b.changes.Totals[key] = total, total
	}
}

// share tells the rules how a new message bears on the budgets of its task and its batch.
func (b *batch) share(input *session.Submit, state session.State, sub *submission, opens bool) {
	old, asked := sub.earlier, sub.request.Batch
	input.Opens, input.TaskBudget = opens, sub.TaskBudget
	input.Bound = sub.token.ID != "" && !sub.approves.Covers(state.Name) || sub.Origin == drover.OriginLanding || old != nil && old.Bound
	if old != nil && state.Shares.Batch != "" {
		return // A retry takes no session out of its batch.
	}
	// Only a batch's first message sets its budget, so that no later one undoes a raise.
	if input.Batch = b.total(budget.Batch, asked.ID); input.Batch.Name == "" {
		input.Batch = budget.Total{Name: asked.ID, Limit: asked.Budget}
	}
}

// GrantPool raises a task's budget so that a pool of its can spend all that granted says.
func (tx *Tx) GrantPool(id drover.ReviewID, task string, granted drover.Budget) (err error) {
	b := tx.change()
	spent, changed := b.changes.ReviewSpends[id]
	if !changed {
		if spent, err = b.tx.Store.ReviewSpent(b.ctx, id); err != nil {
			return problem.Store(err)
		}
	}
	b.keepTotal(budget.Task, b.total(budget.Task, task).Granting(granted, spent))
	return nil
}
