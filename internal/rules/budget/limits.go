package budget

import (
	"cmp"
	"maps"
	"time"

	"github.com/drover-sh/drover"
)

// Default returns the limits of a message for which nobody chose any.
func Default() drover.Budget {
	return drover.Budget{CostMicroUSD: 50_000_000, WorkMs: (6 * time.Hour).Milliseconds(), ToolCalls: 2000}
}

// DefaultUnder returns the [Default] limits that apply to the messages of a review. Nobody can pass a flag
// to those messages, so a measure that the review's budget sets has no default.
func DefaultUnder(review drover.Budget) drover.Budget {
	return filter(Default(), func(measure Measure, tool string) bool { return limitOf(review, measure, tool) == 0 })
}

// InForce returns a budget without its [drover.NoLimit] entries.
func InForce(b drover.Budget) drover.Budget {
	return filter(b, func(measure Measure, tool string) bool { return limitOf(b, measure, tool) > 0 })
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

// Least is the smallest limit. It stands for a limit that is used up, since zero would mean that none is
// set.
const Least = 1

// Tighter returns the lower limit of two budgets, for each measure.
func Tighter(a, b drover.Budget) drover.Budget {
	return Merge(a, filter(b, func(measure Measure, tool string) bool {
		mine, other := limitOf(b, measure, tool), limitOf(a, measure, tool)
		return mine > 0 && (other <= 0 || mine < other)
	}))
}

// Among returns those limits of b whose measures chosen also sets.
func Among(b, chosen drover.Budget) drover.Budget {
	return filter(b, func(measure Measure, tool string) bool { return limitOf(chosen, measure, tool) != 0 })
}

// Left returns what remains of each limit in force. A limit that is used up becomes [Least].
func Left(b drover.Budget, spent Spend) drover.Budget {
	b = InForce(b)
	less := func(limit, spent int64) int64 { return max(limit-spent, min(limit, Least)) }
	b.Tokens, b.CostMicroUSD = less(b.Tokens, spent.Tokens), less(b.CostMicroUSD, spent.CostMicroUSD)
	b.ToolCalls, b.WorkMs = less(b.ToolCalls, spent.ToolCalls), less(b.WorkMs, spent.WorkMs)
	for tool, limit := range b.PerTool {
		b.PerTool[tool] = less(limit, spent.PerTool[tool])
	}
	return b
}

// Loosens reports whether asked raises or lifts a limit of a message or a review:
// one that current sets, or else the [Default].
func Loosens(asked, current drover.Budget) bool { return Raises(asked, Merge(Default(), current)) }

// Raises reports whether asked raises or lifts any limit that current sets.
func Raises(asked, current drover.Budget) bool {
	return !filter(asked, func(measure Measure, tool string) bool {
		want, have := limitOf(asked, measure, tool), limitOf(current, measure, tool)
		return have > 0 && (want > have || want == drover.NoLimit)
	}).IsZero()
}

// filter returns the limits of a budget that pass a test.
func filter(b drover.Budget, keep func(measure Measure, tool string) bool) drover.Budget {
	kept := func(measure Measure) int64 {
		if keep(measure, "") {
			return limitOf(b, measure, "")
		}
		return 0
	}
	perTool := maps.Clone(b.PerTool)
	maps.DeleteFunc(perTool, func(tool string, _ int64) bool { return !keep(OneTool, tool) })
	return drover.Budget{Tokens: kept(Tokens), CostMicroUSD: kept(Cost), ToolCalls: kept(ToolCalls), PerTool: perTool, WorkMs: kept(Time)}
}
