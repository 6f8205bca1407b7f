package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/words"
)

// budgetFlags are those of every command that gives work or resumes it.
type budgetFlags struct {
	limits     drover.Budget
	forSession bool
}

func (f *budgetFlags) addTo(cmd *cobra.Command) {
	f.addLimitsTo(cmd)
	cmd.Flags().Func("budget-for", "whose limits these are: `SCOPE` is message (the default) or session", func(value string) error {
		if f.forSession = value == string(budget.Session); !f.forSession && value != string(budget.Message) {
			return errors.New("it is message or session; a day's budget goes in config.toml")
		}
		return nil
	})
	completeFlag(cmd, "budget-for", cobra.FixedCompletions([]string{"message", "session"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *budgetFlags) addLimitsTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Func("max-tokens", "halt after `N` tokens, such as 500000 or 2M", func(value string) (err error) {
		f.limits.Tokens, err = parseCount(value)
		return err
	})
	flags.Func("max-cost", "halt after `USD` dollars", f.setCost)
	flags.Func("max-tools", "halt instead of making more than `N` tool calls", func(value string) (err error) {
		f.limits.ToolCalls, err = parseCount(value)
		return err
	})
	flags.Func("max-tool", "the same for one tool or kind, as `NAME=N` (repeatable)", f.setToolCalls)
	flags.Func("max-time", "halt after `DURATION` of work; waiting does not count", func(value string) error {
		var work timeoutFlag
		err := work.Set(value)
		f.limits.WorkMs = max(time.Duration(work).Milliseconds(), 1)
		return err
	})
}

func (f *budgetFlags) setCost(value string) error {
	amount, _ := strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64)
	var ok bool
	if f.limits.CostMicroUSD, ok = budget.MicroUSD(amount); !ok {
		return errors.New("it needs a number of dollars above 0 and up to a million, such as 2.50")
	}
	return nil
}

func (f *budgetFlags) setToolCalls(value string) error {
	tool, number, _ := strings.Cut(value, "=")
	calls, err := parseCount(number)
	if err != nil || tool == "" {
		return errors.New("it needs a tool or a kind and a number above 0, such as Bash=100 or fetch=20")
	}
	f.limits = budget.Merge(f.limits, drover.Budget{PerTool: map[string]int64{budget.ToolKey(tool): calls}})
	return nil
}

// parseCount never reads 0 as "no limit": a script that worked out 0 means none left.
func parseCount(value string) (int64, error) {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(value), 64)
	if err != nil || !(n >= 1 && n <= budget.Most) || n != float64(int64(n)) {
		return 0, errors.New("it needs a whole number above 0, such as 200 or 500k")
	}
	return int64(n), nil
}

func (f *budgetFlags) raise() (drover.Raise, error) {
	switch {
	case f.forSession && f.limits.IsZero():
		return drover.Raise{}, usageError("--budget-for sets no limit by itself; add one such as --max-cost")
	case f.forSession:
		return drover.Raise{SessionBudget: f.limits}, nil
	}
	return drover.Raise{Budget: f.limits}, nil
}

func describeBudget(limits drover.Budget) string {
	var parts []string
	if limits.Tokens > 0 {
		parts = append(parts, words.Tokens(limits.Tokens)+" tokens")
	}
	if limits.CostMicroUSD > 0 {
		parts = append(parts, budget.Dollars(limits.CostMicroUSD))
	}
	if limits.ToolCalls > 0 {
		parts = append(parts, words.Count(int(limits.ToolCalls), "tool call"))
	}
	for _, tool := range slices.Sorted(maps.Keys(limits.PerTool)) {
		parts = append(parts, words.Count(int(limits.PerTool[tool]), tool+" call"))
	}
	if limits.WorkMs > 0 {
		parts = append(parts, fmt.Sprint(words.Span(time.Duration(limits.WorkMs)*time.Millisecond), " of work"))
	}
	return strings.Join(parts, separator)
}
