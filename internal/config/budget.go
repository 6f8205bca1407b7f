package config

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Budgets apply wherever no flag sets the same limit. Day is for each account.
type Budgets struct{ Message, Session, Day, Review drover.Budget }

func (b *Budgets) keys() table {
	return table{
		string(budget.Message): budgetTable(&b.Message),
		string(budget.Session): budgetTable(&b.Session),
		string(budget.Day):     budgetTable(&b.Day),
		"review":               budgetTable(&b.Review),
	}
}

func (*Budgets) settle(entry) error { return nil }

// DayBudget returns the daily budget of an account.
func (c Config) DayBudget(account string) drover.Budget {
	return budget.Merge(c.Budgets.Day, c.Accounts[account].Day)
}

type limits struct {
	*drover.Budget
	work time.Duration
}

func budgetTable(into *drover.Budget) group { return group{&limits{Budget: into}} }

func (l *limits) keys() table {
	return table{
		string(budget.Tokens):    integer(&l.Tokens, 1, budget.Most),
		string(budget.Cost):      dollars(&l.CostMicroUSD),
		string(budget.ToolCalls): integer(&l.ToolCalls, 1, budget.Most),
		string(budget.OneTool):   callsByTool(&l.PerTool),
		string(budget.Time):      duration(&l.work, time.Millisecond, year),
	}
}

func (l *limits) settle(e entry) (err error) {
	l.WorkMs = l.work.Milliseconds()
	if *l.Budget, err = budget.Normal(*l.Budget); err != nil {
		return e.errorf("[%s]: %v", e, err)
	}
	return nil
}

func number(e entry) (float64, bool) {
	if whole, ok := e.value.(int64); ok {
		return float64(whole), true
	}
	n, ok := e.value.(float64)
	return n, ok
}

func dollars(into *int64) value {
	return func(e entry) error {
		n, isNumber := number(e)
		micro, ok := budget.MicroUSD(n)
		if !ok {
			return e.mustBe(fmt.Sprintf("a number of dollars above 0 and up to %d, such as 2.50", budget.Most/1_000_000), isNumber)
		}
		*into = micro
		return nil
	}
}

func callsByTool(into *map[string]int64) value {
	return func(e entry) error {
		if !e.isTable() {
			return e.mustBe("a table of tools or kinds, such as { Bash = 100, fetch = 20 }", false)
		}
		*into = map[string]int64{}
		for _, tool := range e.children() {
			var calls int64
			if err := integer(&calls, 1, budget.Most)(tool); err != nil {
				return err
			}
			(*into)[tool.key()] = calls
		}
		return nil
	}
}

type prices budget.Prices

func (p *prices) keys() table {
	price := func(into *float64) value {
		return func(e entry) error {
			n, ok := number(e)
			if !ok || !(n >= 0 && n <= 100_000) { // Written so that NaN fails.
				return e.mustBe("the dollars that a million tokens cost, such as 1.25", ok)
			}
			*into = n
			return nil
		}
	}
	return table{"input": price(&p.Input), "cached_input": price(&p.CachedInput), "output": price(&p.Output)}
}

// Cached input costs as much as any, unless the file says otherwise: a budget
// should err on the side of stopping early.
func (p *prices) settle(e entry) error {
	if p.Input == 0 || p.Output == 0 {
		return e.errorf("[%s] needs both input and output, in dollars for a million tokens", e)
	}
	if _, set := e.child("cached_input"); !set {
		p.CachedInput = p.Input
	}
	return nil
}
