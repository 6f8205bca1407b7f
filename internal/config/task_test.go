package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

func withRepo(t *testing.T, own, repo string) config.Config {
	t.Helper()
	cfg := parse(t, own)
	got, err := cfg.WithRepoFile(".drover.toml", []byte(repo))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(parse(t, own).Budgets, cfg.Budgets); diff != "" {
		t.Errorf("the person's budgets changed:\n%s", diff)
	}
	return got
}

func TestRepoTermsAreLaidOverThePersons(t *testing.T) {
	if got, want := config.Default().Task, (config.Task{Land: "manual", Strategy: "squash"}); got != want {
		t.Errorf("the defaults are %+v", got)
	}
	got := withRepo(t, "[task]\nverify = 'mine'\nreview = true\nbase = 'origin/main'\nstrategy = 'rebase'",
		"[task]\nworktree = true\nverify = 'make test'\nland = 'merge'").Task
	want := config.Task{Worktree: true, Verify: "make test", Review: true, Base: "origin/main", Land: "merge", Strategy: "rebase"}
	if got != want {
		t.Errorf("got %+v", got)
	}
}

func TestRepoOnlyTightensThePolicy(t *testing.T) {
	const mine = "\n[policies.mine]\nextends = 'open'\n[policies.other]"
	for own, accepted := range map[string]string{
		"":                             "read-only ask workspace",
		"default_policy = 'open'":      "read-only ask workspace open",
		"default_policy = 'ask'":       "read-only ask",
		"default_policy = 'read-only'": "read-only",
		"default_policy = 'mine'":      "read-only mine",
		"default_policy = 'open'\ntask.policy = 'ask'": "read-only ask",
	} {
		for _, asked := range []string{"read-only", "ask", "workspace", "open", "mine", "other"} {
			got := withRepo(t, own+mine, "task.policy = '"+asked+"'")
			want, ignored := asked, 0
			if !strings.Contains(accepted, asked) {
				want, ignored = parse(t, own+mine).Task.Policy, 1
			}
			if got.Task.Policy != want || len(got.Ignored) != ignored {
				t.Errorf("%s over %q gives %q, and ignores %q", asked, own, got.Task.Policy, got.Ignored)
			}
		}
	}
}

func TestRepoOnlyTightensTheBudget(t *testing.T) {
	cost := func(dollars int64) drover.Budget { return drover.Budget{CostMicroUSD: dollars * 1e6} }
	for _, c := range []struct {
		own, repo string
		want      drover.Budget
		ignored   string
	}{
		{"", "max_cost = 20", cost(20), ""},
		{"", "max_cost = 50", cost(50), ""},
		{"", "max_cost = 51", cost(51), ""},
		{"", "max_time = 'none'", drover.Budget{}, ""},
		{"", "max_tokens = 'none'", drover.Budget{}, ""},
		{"budget.message.max_cost = 5", "max_cost = 80", cost(80), ""},
		{"budget.task.max_cost = 100", "max_cost = 80", cost(80), ""},
		{"budget.task.max_cost = 'none'", "max_cost = 80", cost(80), ""},
		{"budget.task.max_cost = 10", "max_cost = 'none'", cost(10), "only lower"},
		{"budget.task.max_cost = 10", "max_cost = 11\nmax_tokens = 7", drover.Budget{CostMicroUSD: 10e6, Tokens: 7}, "only lower"},
		{"budget.task.max_tool = { Bash = 5, fetch = 5 }", "max_tool = { bash = 9, fetch = 2 }", drover.Budget{PerTool: map[string]int64{"bash": 5, "fetch": 2}}, "max_tool.bash"},
	} {
		got := withRepo(t, c.own, "[budget.task]\n"+c.repo)
		ignored := strings.Join(got.Ignored, "\n")
		if !cmp.Equal(got.Budgets.Task, c.want, cmpopts.EquateEmpty()) || !strings.Contains(ignored, c.ignored) || len(got.Ignored) != min(len(c.ignored), 1) {
			t.Errorf("%q over %q gives %+v, and ignores %q", c.repo, c.own, got.Budgets.Task, ignored)
		}
	}
}

func TestBadTermsAreRefusedInEitherFile(t *testing.T) {
	for file, want := range map[string]string{
		"[task]\nland = 'auto'":        `f:2: task.land: "auto" is not a way to land`,
		"[task]\nland = true":          "f:2: task.land must be a string",
		"[task]\nstrategy = 'ff'":      `f:2: task.strategy: "ff" is not a strategy`,
		"[task]\nbase = '--all'":       `f:2: task.base: "--all" is not a base`,
		"[task]\nbase = 'a..b'":        `f:2: task.base: "a..b" is not a base`,
		"[task]\nbase = \"a\\nb\"":     `f:2: task.base: "a\nb" is not a base`,
		"[task]\npolicy = 'readonly'":  `f:2: task.policy: unknown policy "readonly"`,
		"[task]\nverfy = 'x'":          `f:2: unknown key "verfy" under [task]; did you mean "verify"?`,
		"[task]\nmax_cost = 2":         `f:2: unknown key "max_cost" under [task]; it belongs under [budget.task]`,
		"[budget.task]\nmax_cost = -1": "f:2: budget.task.max_cost must be a number of dollars",
	} {
		_, userErr := config.Parse("f", []byte(file))
		_, repoErr := config.Default().WithRepoFile("f", []byte(file))
		for _, err := range []error{userErr, repoErr} {
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q gives %v, want %s", file, err, want)
			}
		}
	}
}
