package budget

import (
	"maps"

	"github.com/drover-sh/drover"
)

// A Total is a budget that several sessions spend from: a task's, or a batch's. The zero value is none.
type Total struct {
	// Name is the task's name, or the batch's id.
	Name  string        `json:"name"`
	Limit drover.Budget `json:"limit"`
	Spent Spend         `json:"spent,omitzero"`
}

// Totals are those that one session spends from.
type Totals struct{ Task, Batch Total }

// Shares name the [Totals] of a session, which the workers of its reviews spend from too.
type Shares struct {
	Task  string `json:"task,omitempty"`
	Batch string `json:"batch,omitempty"`
}

// Shares returns the names of the totals.
func (t Totals) Shares() Shares { return Shares{Task: t.Task.Name, Batch: t.Batch.Name} }

// Plus charges each total that there is.
func (t Totals) Plus(more Spend) Totals {
	for _, total := range []*Total{&t.Task, &t.Batch} {
		if total.Name != "" {
			total.Spent = total.Spent.Plus(more)
		}
	}
	return t
}

// Granting returns the total, raised so that one piece of work can spend all that granted says. own is what
// that work has spent so far. It lowers no limit, and sets no new one.
func (t Total) Granting(granted drover.Budget, own Spend) Total {
	raised := func(measure Measure, tool string) int64 {
		limit, grant := limitOf(t.Limit, measure, tool), limitOf(granted, measure, tool)
		if limit <= 0 || grant == 0 {
			return limit
		} else if grant == drover.NoLimit {
			return grant
		}
		return max(limit, grant+limitOf(t.Spent.asBudget(), measure, tool)-limitOf(own.asBudget(), measure, tool))
	}
	perTool := maps.Clone(t.Limit.PerTool)
	for tool := range perTool {
		perTool[tool] = raised(OneTool, tool)
	}
	t.Limit = drover.Budget{Tokens: raised(Tokens, ""), CostMicroUSD: raised(Cost, ""), ToolCalls: raised(ToolCalls, ""), WorkMs: raised(Time, ""), PerTool: perTool}
	return t
}
