package budget_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

func TestACallIsChargedToEveryLimitOrToNone(t *testing.T) {
	bash := drover.ToolCall{Name: "Bash", Kind: drover.ToolExecute}
	ledger := budget.Ledger{
		{Scope: budget.Session, Limit: drover.Budget{PerTool: map[string]int64{"execute": 5, "fetch": 1}}},
		{Scope: budget.Message, Limit: drover.Budget{PerTool: map[string]int64{"bash": 1}}},
	}
	charge, breach := ledger.Charge(bash)
	want := budget.Spend{Usage: drover.Usage{ToolCalls: 1}, PerTool: map[string]int64{"execute": 1, "bash": 1}}
	if diff := cmp.Diff(want, charge); diff != "" || breach.Found() {
		t.Fatalf("breach %v, (-want +got):\n%s", breach, diff)
	}

	ledger[1].Spent = charge
	charge, breach = ledger.Charge(bash)
	if !charge.IsZero() || breach.String() != "the message's budget of 1 bash call is spent" {
		t.Errorf("charged %+v, with breach %q", charge, breach)
	}
	if got := breach.Remedy("s"); !strings.Contains(got, "drover resume s --max-tool bash=N") {
		t.Errorf("the remedy is %q", got)
	}
	if _, breach = ledger.Charge(drover.ToolCall{Name: "Read"}); breach.Found() || ledger.Exhausted().Found() {
		t.Error("one tool's limit stops other work")
	}
}

func TestDollarsAreExact(t *testing.T) {
	for dollars, want := range map[float64]string{0.07: "$0.07", 1.005: "$1.005", 12: "$12.00", 0.000001: "$0.000001", 1e6: "$1000000.00"} {
		if micro, ok := budget.MicroUSD(dollars); !ok || budget.Dollars(micro) != want {
			t.Errorf("%v reads as %s, %v; want %s", dollars, budget.Dollars(micro), ok, want)
		}
	}
	for _, dollars := range []float64{0, -1, 1e-9, 2e6, math.NaN(), math.Inf(1)} {
		if _, ok := budget.MicroUSD(dollars); ok {
			t.Errorf("%v passes for a limit", dollars)
		}
	}
}

func TestNormalRefusesWhatCouldNotBeALimit(t *testing.T) {
	for name, bad := range map[string]drover.Budget{
		"negative":     {Tokens: -1},
		"huge":         {WorkMs: math.MaxInt64},
		"no calls":     {PerTool: map[string]int64{"Bash": 0}},
		"no name":      {PerTool: map[string]int64{"": 1}},
		"named twice":  {PerTool: map[string]int64{"Bash": 1, "bash": 2}},
		"control code": {PerTool: map[string]int64{"a\x1b[2J": 1}},
	} {
		if _, err := budget.Normal(bad); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestABudgetThatCouldNotStopItsAgentIsRefused(t *testing.T) {
	cost, tokens := drover.Budget{CostMicroUSD: 1}, drover.Budget{Tokens: 1}
	for _, c := range []struct {
		line    budget.Line
		reports budget.Reporting
		want    string
	}{
		{budget.Line{Scope: budget.Message, Limit: tokens}, budget.Reporting{Cost: true}, "use --max-cost, --max-tools or --max-time instead"},
		{budget.Line{Scope: budget.Day, Limit: cost}, budget.Reporting{Tokens: true, Priceable: true}, "[agents.a.prices] in config.toml, or use --max-tokens, --max-tools"},
		{budget.Line{Scope: budget.Session, Limit: tokens}, budget.Reporting{}, ""},
		{budget.Line{Scope: budget.Message, Limit: drover.Budget{ToolCalls: 1, WorkMs: 1}}, budget.Reporting{}, ""},
	} {
		err := budget.Ledger{c.line}.Enforceable("a", c.reports)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.line, err, c.want)
		}
	}
}
