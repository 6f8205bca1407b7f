// Package budget compares what work has spent with its limits. A [Ledger] holds the budgets of the day,
// the batch, the task, the session, the review and the message, and a
// [Breach] names a limit that is used up.
package budget

import (
	"maps"

	"github.com/drover-sh/drover"
)

// A Spend is everything that a budget can limit. PerTool is shared between
// copies, and is replaced rather than written to.
type Spend struct {
	drover.Usage
	WorkMs  int64            `json:"workMs,omitempty"`
	PerTool map[string]int64 `json:"perTool,omitempty"`
}

// IsZero reports whether nothing is spent.
func (s Spend) IsZero() bool {
	return s.Usage == drover.Usage{} && s.WorkMs == 0 && len(s.PerTool) == 0
}

// Plus returns the sum of two spends.
func (s Spend) Plus(more Spend) Spend {
	s.Usage, s.WorkMs = s.Usage.Plus(more.Usage), s.WorkMs+more.WorkMs
	if len(s.PerTool) == 0 {
		s.PerTool = more.PerTool
	} else if len(more.PerTool) > 0 {
		sum := maps.Clone(more.PerTool)
		for tool, calls := range s.PerTool {
			sum[tool] += calls
		}
		s.PerTool = sum
	}
	return s
}

// asBudget returns the budget that the spend uses up exactly.
func (s Spend) asBudget() drover.Budget {
	return drover.Budget{Tokens: s.Tokens, CostMicroUSD: s.CostMicroUSD, ToolCalls: s.ToolCalls, PerTool: s.PerTool, WorkMs: s.WorkMs}
}
