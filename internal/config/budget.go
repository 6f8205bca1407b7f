package config

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Budgets apply wherever no flag sets the same limit. Day is for each account.
type Budgets struct{ Message, Session, Day, Review, Task drover.Budget }

func (b *Budgets) keys() table {
	return table{
		string(budget.Message): budgetTable(&b.Message),
		string(budget.Session): budgetTable(&b.Session),
		string(budget.Day):     budgetTable(&b.Day),
		"review":               budgetTable(&b.Review),
		"task":                 budgetTable(&b.Task),
	}
}

// DayBudget returns the daily budget of an account.
func (c Config) DayBudget(account string) drover.Budget {
	return budget.InForce(budget.Merge(c.Budgets.Day, c.Accounts[account].Day))
}

type limits struct{ *drover.Budget }

func budgetTable(into *drover.Budget) group { return group{limits{into}} }

func (l limits) keys() table {
	return table{
		string(budget.Tokens):    limit(&l.Tokens, count),
		string(budget.Cost):      limit(&l.CostMicroUSD, dollars),
		string(budget.ToolCalls): limit(&l.ToolCalls, count),
		string(budget.OneTool):   callsByTool(&l.PerTool),
		string(budget.Time):      limit(&l.WorkMs, milliseconds),
	}
}

func (l limits) settle(e entry) (err error) {
	if *l.Budget, err = budget.Normal(*l.Budget); err != nil {
		return e.errorf("[%s]: %v", e, err)
	}
	return nil
}

// limit reads an amount, or the word that lifts the limit.
func limit(into *int64, amount func(into *int64) value) value {
	return func(e entry) error {
		if e.value == budget.None {
			*into = drover.NoLimit
		} else if err := amount(into)(e); err != nil {
			return fmt.Errorf("%w; %q lifts the limit", err, budget.None)
		}
		return nil
	}
}

func count(into *int64) value { return integer(into, 1, budget.Most) }

func milliseconds(into *int64) value {
	return func(e entry) error {
		var d time.Duration
		err := duration(&d, time.Millisecond, year)(e)
		*into = d.Milliseconds()
		return err
	}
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
			if err := limit(&calls, count)(tool); err != nil {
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
