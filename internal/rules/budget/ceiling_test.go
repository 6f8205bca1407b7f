package budget_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestACeilingHoldsExactlyWhenOthersChangeNoDecision(t *testing.T) {
	const limit = 6
	bash := drover.ToolCall{Name: "Bash"}
	calls := func(n int64) budget.Spend {
		return budget.Spend{Usage: drover.Usage{ToolCalls: n}, PerTool: map[string]int64{"bash": n}}
	}
	for _, line := range []drover.Budget{{ToolCalls: limit}, {PerTool: map[string]int64{"bash": limit}}} {
		allowed := func(spent, asked int64) (n int64) {
			for ; n < asked; n++ {
				if _, breach := (budget.Ledger{{Scope: budget.Day, Limit: line, Spent: calls(spent + n)}}).Charge(bash); breach.Found() {
					break
				}
			}
			return n
		}
		for seen := range int64(limit + 2) {
			for others := range int64(limit) {
				for asked := int64(1); asked <= limit; asked++ {
					own := allowed(seen, asked)
					ceiling, total := budget.Ceiling(line, calls(seen), calls(seen+own)), seen+own+others
					most := max(ceiling.ToolCalls, ceiling.PerTool["bash"])
					holds := most == 0 || total < most
					if holds && own != allowed(seen+others, asked) || !holds && (others == 0 || total < limit) {
						t.Errorf("%d seen, %d asked, %d by others: %d allowed under the ceiling %d", seen, asked, others, own, most)
					}
				}
			}
		}
	}
	assert.Equal(t, calls(2), calls(5).Minus(calls(3)))
}
