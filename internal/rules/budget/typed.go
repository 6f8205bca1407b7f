package budget

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover"
)

// A Limit is one of a budget's, as a person reads and types it.
type Limit struct {
	Measure Measure
	// Tool is set for [OneTool].
	Tool   string
	Amount int64
}

// LimitsOf lists those that a budget sets or lifts.
func LimitsOf(b drover.Budget) []Limit {
	limits := []Limit{{Cost, "", b.CostMicroUSD}, {Tokens, "", b.Tokens}, {Time, "", b.WorkMs}, {ToolCalls, "", b.ToolCalls}}
	for _, tool := range slices.Sorted(maps.Keys(b.PerTool)) {
		limits = append(limits, Limit{OneTool, tool, b.PerTool[tool]})
	}
	return slices.DeleteFunc(limits, func(l Limit) bool { return l.Amount == 0 })
}

// Budget returns one that has only this limit.
func (l Limit) Budget() drover.Budget {
	switch l.Measure {
	case Cost:
		return drover.Budget{CostMicroUSD: l.Amount}
	case Tokens:
		return drover.Budget{Tokens: l.Amount}
	case Time:
		return drover.Budget{WorkMs: l.Amount}
	case ToolCalls:
		return drover.Budget{ToolCalls: l.Amount}
	default:
		return drover.Budget{PerTool: map[string]int64{l.Tool: l.Amount}}
	}
}

// Unit names what the limit counts.
func (l Limit) Unit() string {
	return map[Measure]string{Cost: "dollars", Tokens: "tokens", Time: "working time", ToolCalls: "tool calls", OneTool: l.Tool + " calls"}[l.Measure]
}

// Text is the amount as [Measure.Parse] reads it.
func (l Limit) Text() string {
	switch {
	case l.Amount == drover.NoLimit:
		return None
	case l.Measure == Cost:
		return strings.TrimSuffix(Dollars(l.Amount)[1:], ".00")
	case l.Measure == Time:
		return work(l.Amount)
	}
	return strconv.FormatInt(l.Amount, 10)
}

// Parse reads an amount, or the word that lifts the limit. It never reads 0 as "no limit": a script that
// worked out 0 means none left.
func (m Measure) Parse(text string) (int64, error) {
	if text = strings.TrimSpace(text); strings.EqualFold(text, None) {
		return drover.NoLimit, nil
	}
	amount, err := m.parseAmount(text)
	if err != nil {
		return 0, fmt.Errorf("%w; %s lifts the limit", err, None)
	}
	return amount, nil
}

func (m Measure) parseAmount(text string) (int64, error) {
	switch m {
	case Cost:
		dollars, _ := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		if micro, ok := MicroUSD(dollars); ok {
			return micro, nil
		}
		return 0, errors.New("it needs a number of dollars above 0 and up to a million, such as 2.50")
	case Time:
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return max(d.Milliseconds(), 1), nil
		}
		return 0, errors.New("it needs a positive number with a unit, such as 90s, 30m or 2h")
	default:
		n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(text), 64)
		if err == nil && n >= 1 && n <= Most && n == float64(int64(n)) {
			return int64(n), nil
		}
		return 0, errors.New("it needs a whole number above 0, such as 200 or 500k")
	}
}
