package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
)

func TestBudgets(t *testing.T) {
	cfg, err := config.Parse("c.toml", []byte(`
		budget.message = { max_cost = 2.5, max_time = "1h", max_tool = { Bash = 3 } }
		budget.session.max_tokens = 1_000
		budget.day = { max_cost = 20, max_tools = 9 }
		accounts.claude = { reserve = 20, overage = true, day_budget.max_cost = 50 }
		agents.codex.prices = { input = 1.25, output = 10 }`))
	if err != nil {
		t.Fatal(err)
	}
	want := []any{
		drover.Budget{CostMicroUSD: 2_500_000, WorkMs: 3_600_000, PerTool: map[string]int64{"bash": 3}},
		drover.Budget{Tokens: 1000},
		drover.Budget{CostMicroUSD: 50e6, ToolCalls: 9},
		drover.Budget{CostMicroUSD: 20e6, ToolCalls: 9},
		account.Terms{Reserve: 20, Overage: true},
		budget.Prices{Input: 1.25, CachedInput: 1.25, Output: 10},
	}
	got := []any{
		cfg.Budgets.Message, cfg.Budgets.Session, cfg.DayBudget("claude"), cfg.DayBudget("codex"),
		cfg.Accounts["claude"].Terms, cfg.Agents["codex"].Prices,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoneLiftsALimit(t *testing.T) {
	cfg, err := config.Parse("c.toml", []byte(`
		budget.message = { max_cost = "none", max_time = "none", max_tools = "none", max_tokens = "none", max_tool = { Bash = "none" } }
		budget.day = { max_cost = 20, max_tools = 9 }
		accounts.claude.day_budget.max_cost = "none"`))
	if err != nil {
		t.Fatal(err)
	}
	const none = drover.NoLimit
	want := []drover.Budget{{Tokens: none, CostMicroUSD: none, ToolCalls: none, WorkMs: none, PerTool: map[string]int64{"bash": none}}, {ToolCalls: 9}}
	if diff := cmp.Diff(want, []drover.Budget{cfg.Budgets.Message, cfg.DayBudget("claude")}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadBudgetsAreRefusedWithTheirLine(t *testing.T) {
	for file, want := range map[string]string{
		"[budget.day]\nmax_cost = 0":                 "c.toml:2: budget.day.max_cost must be a number of dollars",
		"[budget.day]\nmax_cost = nan":               "c.toml:2: budget.day.max_cost must be a number of dollars",
		"[budget.day]\nmax_cost = '$5'":              "c.toml:2: budget.day.max_cost must be a number of dollars",
		"[budget.message]\nmax_tools = -1":           `c.toml:2: budget.message.max_tools must be a whole number from 1 to 1000000000000, not -1; "none" lifts`,
		"[budget]\nmax_cost = 5":                     `c.toml:2: unknown key "max_cost" under [budget]; it belongs under [budget.`,
		"[budget.message.max_tool]\nBash = 0":        "c.toml:2: budget.message.max_tool.Bash must be a whole number",
		"[accounts.claude]\nreserve = 100":           "c.toml:2: accounts.claude.reserve must be a whole number from 0 to 99",
		"[agents.codex.prices]\ninput = 1":           "c.toml:1: [agents.codex.prices] needs both input and output",
		"loop_breaker = 'off'":                       "c.toml:1: loop_breaker must be true or false",
		"budget.day.max_tool = { Bash = 1, bash=2 }": "c.toml:1: [budget.day]: the budget names bash twice",
	} {
		if _, err := config.Parse("c.toml", []byte(file)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", file, err, want)
		}
	}
}
