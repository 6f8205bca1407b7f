package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// budgetFlags are those of every command that gives work or resumes it.
type budgetFlags struct {
	limits     drover.Budget
	forSession bool
	// batch is set only by the commands that call addBatchTo.
	batch drover.Budget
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
	limit := limitAdder(cmd)
	limit("max-tokens", "halt after `N` tokens, such as 500000 or 2M", &f.limits.Tokens, budget.Tokens)
	limit("max-cost", "halt after `USD` dollars, or none (default 50 a message)", &f.limits.CostMicroUSD, budget.Cost)
	limit("max-tools", "halt instead of making more than `N` tool calls, or none (default 2000 a message)", &f.limits.ToolCalls, budget.ToolCalls)
	flags.Func("max-tool", "the same for one tool or kind, as `NAME=N` (repeatable)", toolCallsInto(&f.limits))
	limit("max-time", "halt after `DURATION` of work, or none (default 6h a message); waiting does not count", &f.limits.WorkMs, budget.Time)
}

func (f *budgetFlags) addBatchTo(cmd *cobra.Command) {
	limit := limitAdder(cmd)
	limit("batch-max-cost", "halt all the tasks of the batch once they have spent `USD` dollars together", &f.batch.CostMicroUSD, budget.Cost)
	limit("batch-max-tokens", "the same for `N` tokens", &f.batch.Tokens, budget.Tokens)
	limit("batch-max-tools", "the same for `N` tool calls", &f.batch.ToolCalls, budget.ToolCalls)
	cmd.Flags().Func("batch-max-tool", "the same for one tool or kind, as `NAME=N` (repeatable)", toolCallsInto(&f.batch))
	limit("batch-max-time", "the same for `DURATION` of work", &f.batch.WorkMs, budget.Time)
}

// makeBatch has the requests of one command share its --batch-max flags. If the command names a message's
// id, it can be repeated, and so the batch is named after that.
func (f *budgetFlags) makeBatch(requests []drover.Request) {
	if f.batch.IsZero() {
		return
	}
	id := drover.NewMessageID()
	if i := slices.IndexFunc(requests, func(r drover.Request) bool { return r.ID != "" }); i >= 0 {
		id = requests[i].ID
	}
	for i := range requests {
		requests[i].Batch = drover.Batch{ID: string(id), Budget: f.batch}
	}
}

func limitAdder(cmd *cobra.Command) func(name, usage string, into *int64, measure budget.Measure) {
	return func(name, usage string, into *int64, measure budget.Measure) {
		cmd.Flags().Func(name, usage, func(value string) (err error) {
			*into, err = measure.Parse(value)
			return err
		})
	}
}

func toolCallsInto(limits *drover.Budget) func(string) error {
	return func(value string) error {
		tool, number, _ := strings.Cut(value, "=")
		calls, err := budget.OneTool.Parse(number)
		if err != nil || tool == "" {
			return errors.New("it needs a tool or a kind and a number above 0, such as Bash=100, fetch=20 or Bash=none")
		}
		*limits = budget.Merge(*limits, drover.Budget{PerTool: map[string]int64{budget.ToolKey(tool): calls}})
		return nil
	}
}

func (f *budgetFlags) raise() (drover.Raise, error) {
	switch {
	case f.forSession && f.limits.IsZero():
		return drover.Raise{}, usageError("--budget-for sets no limit by itself; add one such as --max-cost")
	case f.forSession:
		return drover.Raise{SessionBudget: f.limits, BatchBudget: f.batch}, nil
	}
	return drover.Raise{Budget: f.limits, BatchBudget: f.batch}, nil
}

func describeBudget(limits drover.Budget) string {
	var parts []string
	add := func(limit int64, what, amount string) {
		if limit == drover.NoLimit {
			parts = append(parts, "no limit on "+what)
		} else if limit > 0 {
			parts = append(parts, amount)
		}
	}
	add(limits.Tokens, "tokens", words.Tokens(limits.Tokens)+" tokens")
	add(limits.CostMicroUSD, "cost", budget.Dollars(limits.CostMicroUSD))
	add(limits.ToolCalls, "tool calls", words.Count(limits.ToolCalls, "tool call"))
	for _, tool := range slices.Sorted(maps.Keys(limits.PerTool)) {
		add(limits.PerTool[tool], tool+" calls", words.Count(limits.PerTool[tool], tool+" call"))
	}
	add(limits.WorkMs, "time", words.Span(time.Duration(limits.WorkMs)*time.Millisecond)+" of work")
	return strings.Join(parts, separator)
}
