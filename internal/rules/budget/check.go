package budget

import (
	"errors"
	"fmt"
	"math"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Most is the highest limit of any measure. Sums below it cannot overflow.
const Most = 1_000_000_000_000

// None is how a flag or a key of the config spells [drover.NoLimit].
const None = "none"

const (
	maxToolLimits = 100
	maxToolName   = 200
)

// MicroUSD converts dollars, and reports whether they can be a limit.
func MicroUSD(dollars float64) (int64, bool) {
	micro := math.Round(dollars * 1e6)
	if !(micro >= 1 && micro <= Most) { // Written so that NaN fails.
		return 0, false
	}
	return int64(micro), true
}

// Normal validates a budget that a caller sent, and renames each tool to its [ToolKey].
func Normal(b drover.Budget) (drover.Budget, error) {
	for _, limit := range []int64{b.Tokens, b.CostMicroUSD, b.ToolCalls, b.WorkMs} {
		if limit < drover.NoLimit || limit > Most {
			return b, fmt.Errorf("%d is out of range for a budget; use a number from 1 to %d, or %d for no limit", limit, Most, drover.NoLimit)
		}
	}
	if len(b.PerTool) > maxToolLimits {
		return b, fmt.Errorf("a budget can limit at most %d tools; limit their kinds instead", maxToolLimits)
	}
	given := b.PerTool
	b.PerTool = nil
	for tool, limit := range given {
		switch {
		case tool == "" || tool != text.Line(tool, maxToolName):
			return b, fmt.Errorf("%.60q is not the name or kind of a tool; use one such as Bash or execute", tool)
		case limit != drover.NoLimit && (limit < 1 || limit > Most):
			return b, fmt.Errorf("the budget for %s must be 1 call or more; to forbid a tool, use a policy", tool)
		case b.PerTool[ToolKey(tool)] != 0:
			return b, fmt.Errorf("the budget names %s twice; keep one", ToolKey(tool))
		case b.PerTool == nil:
			b.PerTool = map[string]int64{}
		}
		b.PerTool[ToolKey(tool)] = limit
	}
	return b, nil
}

// Prices are in dollars for a million tokens, which is the same as micro-dollars for one token.
type Prices struct{ Input, CachedInput, Output float64 }

// Of returns the cost of tokens in micro-dollars. tokens is the total, and includes cached and output.
func (p Prices) Of(tokens, cached, output int64) int64 {
	input := max(tokens-cached-output, 0)
	return int64(min(math.Round(float64(input)*p.Input+float64(cached)*p.CachedInput+float64(output)*p.Output), Most))
}

// Reporting is what an agent tells of its spending during a turn.
type Reporting struct {
	Tokens, Cost bool
	// Priceable is set if configured prices would give it a Cost.
	Priceable bool
}

// Enforceable returns an error if a chosen limit could not stop the agent, because the agent does not
// report that measure during a turn. Tokens that are reported after a turn are enough for any budget but a
// message's. A default limit is never refused: it just does not trigger.
func (l Ledger) Enforceable(agent string, reports Reporting) error {
	for _, line := range l {
		var lacks, advice string
		switch {
		case line.Limit.CostMicroUSD > 0 && !reports.Cost:
			lacks = "cost"
			if reports.Priceable {
				advice = fmt.Sprintf("give it [agents.%s.prices] in config.toml, or ", agent)
			}
		case line.Limit.Tokens > 0 && !reports.Tokens && line.Scope == Message:
			lacks = "tokens"
		default:
			continue
		}
		return errors.New("agent " + agent + " does not report " + lacks + " during a turn, so the " + string(line.Scope) +
			"'s budget could not stop it; " + advice + "use " + reports.flags() + " instead")
	}
	return nil
}

func (r Reporting) flags() string {
	flags := "--max-tools or --max-time"
	if r.Cost {
		flags = "--max-cost, " + flags
	}
	if r.Tokens {
		flags = "--max-tokens, " + flags
	}
	return flags
}
