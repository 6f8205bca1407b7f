// Package budget weighs what work has spent against its limits.
package budget

import (
	"cmp"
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

// Merge returns base with each limit that over sets in its place.
func Merge(base, over drover.Budget) drover.Budget {
	merged := drover.Budget{
		Tokens: cmp.Or(over.Tokens, base.Tokens), CostMicroUSD: cmp.Or(over.CostMicroUSD, base.CostMicroUSD),
		ToolCalls: cmp.Or(over.ToolCalls, base.ToolCalls), WorkMs: cmp.Or(over.WorkMs, base.WorkMs), PerTool: base.PerTool,
	}
	if len(over.PerTool) > 0 {
		merged.PerTool = map[string]int64{}
		maps.Copy(merged.PerTool, base.PerTool)
		maps.Copy(merged.PerTool, over.PerTool)
	}
	return merged
}

// Loosens reports whether asked raises any limit that current sets.
func Loosens(asked, current drover.Budget) bool {
	raises := func(asked, current int64) bool { return current > 0 && asked > current }
	for tool, calls := range asked.PerTool {
		if raises(calls, current.PerTool[tool]) {
			return true
		}
	}
	return raises(asked.Tokens, current.Tokens) || raises(asked.CostMicroUSD, current.CostMicroUSD) ||
		raises(asked.ToolCalls, current.ToolCalls) || raises(asked.WorkMs, current.WorkMs)
}
