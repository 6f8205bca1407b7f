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

// Minus returns what was spent since an earlier total.
func (s Spend) Minus(earlier Spend) Spend {
	back := Spend{Usage: drover.Usage{Tokens: -earlier.Tokens, CostMicroUSD: -earlier.CostMicroUSD, ToolCalls: -earlier.ToolCalls}, WorkMs: -earlier.WorkMs}
	back.PerTool = maps.Clone(earlier.PerTool)
	for tool, calls := range back.PerTool {
		back.PerTool[tool] = -calls
	}
	return s.Plus(back)
}

// Ceiling is for work that was decided while a shared total seemed to go from before to after. Whatever others
// have spent meanwhile, the decisions stand if the true total stays below each limit that it returns.
func Ceiling(limit drover.Budget, before, after Spend) drover.Budget {
	open := filter(limit, func(measure Measure, tool string) bool {
		return limitOf(before.asBudget(), measure, tool) < limitOf(limit, measure, tool)
	})
	// Work that crossed a limit did so at the right step only if nobody else has spent.
	above := func(limit, spent int64) int64 { return max(limit, min(limit, 1)*(spent+1)) }
	open.Tokens, open.CostMicroUSD = above(open.Tokens, after.Tokens), above(open.CostMicroUSD, after.CostMicroUSD)
	open.ToolCalls, open.WorkMs = above(open.ToolCalls, after.ToolCalls), above(open.WorkMs, after.WorkMs)
	for tool, limit := range open.PerTool {
		open.PerTool[tool] = above(limit, after.PerTool[tool])
	}
	return open
}
