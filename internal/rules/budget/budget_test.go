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
	if got := breach.Remedy("s"); !strings.Contains(got, "drover resume s --max-tool bash=2`") {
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
		"negative":     {Tokens: -2},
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
		{budget.Line{Scope: budget.Message, Default: budget.Default()}, budget.Reporting{}, ""},
		{budget.Line{Scope: budget.Message, Limit: drover.Budget{CostMicroUSD: drover.NoLimit}}, budget.Reporting{}, ""},
		{budget.Line{Scope: budget.Message, Limit: budget.Default()}, budget.Reporting{}, "does not report cost"},
		{budget.Line{Scope: budget.Message, Limit: drover.Budget{ToolCalls: 1, WorkMs: 1}}, budget.Reporting{}, ""},
	} {
		err := budget.Ledger{c.line}.Enforceable("a", c.reports)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.line, err, c.want)
		}
	}
}

func TestTheCommandOfABreachLeavesAboutAsMuchAgain(t *testing.T) {
	const hour = 3_600_000
	for want, breach := range map[string]budget.Breach{
		" --max-cost 100":                     {Measure: budget.Cost, Limit: 50e6, Spent: 50_020_000},
		" --max-cost 200":                     {Measure: budget.Cost, Limit: 50e6, Spent: 99e6},
		" --max-cost 300":                     {Measure: budget.Cost, Limit: 50e6, Spent: 160e6},
		" --max-cost 0.00001":                 {Measure: budget.Cost, Limit: 5, Spent: 6},
		" --max-time 12h":                     {Measure: budget.Time, Limit: 6 * hour, Spent: 6*hour + 9000},
		" --max-time 20s":                     {Measure: budget.Time, Limit: 10_000, Spent: 10_000},
		" --max-tools 4000":                   {Measure: budget.ToolCalls, Limit: 2000, Spent: 2000},
		" --max-tokens none":                  {Measure: budget.Tokens, Limit: budget.Most, Spent: budget.Most},
		` --max-tool 'it'\''s $(a)=2'`:        {Measure: budget.OneTool, Tool: "it's $(a)", Limit: 1, Spent: 1},
		" --budget-for session --max-tools 6": {Scope: budget.Session, Measure: budget.ToolCalls, Limit: 3, Spent: 3},
		"":                                    {Scope: budget.Day, Measure: budget.Cost, Limit: 1, Spent: 1},
	} {
		if breach.Scope == "" {
			breach.Scope = budget.Message
		}
		if want = "drover resume s" + want; breach.Command("s") != want {
			t.Errorf("got %q, want %q", breach.Command("s"), want)
		}
	}
}

func TestALimitOfAReviewTakesThePlaceOfItsMessagesDefault(t *testing.T) {
	got := budget.DefaultUnder(drover.Budget{CostMicroUSD: 200e6, WorkMs: drover.NoLimit, Tokens: 1})
	if diff := cmp.Diff(drover.Budget{ToolCalls: 2000}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLiftingOrRaisingALimitInForceLoosensIt(t *testing.T) {
	cost := func(limit int64) drover.Budget { return drover.Budget{CostMicroUSD: limit} }
	bash := func(limit int64) drover.Budget { return drover.Budget{PerTool: map[string]int64{"bash": limit}} }
	for _, c := range []struct {
		asked, current drover.Budget
		want           bool
	}{
		{cost(50e6), cost(0), false},
		{cost(50e6 + 1), cost(0), true},
		{cost(drover.NoLimit), cost(0), true},
		{cost(80e6), cost(100e6), false},
		{cost(80e6), cost(drover.NoLimit), false},
		{cost(drover.NoLimit), cost(drover.NoLimit), false},
		{drover.Budget{Tokens: drover.NoLimit}, cost(0), false},
		{bash(drover.NoLimit), bash(3), true},
		{bash(2), bash(3), false},
	} {
		if got := budget.Loosens(c.asked, c.current); got != c.want {
			t.Errorf("%+v over %+v: got %v", c.asked, c.current, got)
		}
	}
}
