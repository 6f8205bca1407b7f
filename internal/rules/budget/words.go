package budget

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// Rule names the limit as the config does, such as "budget.day.max_cost".
func (b Breach) Rule() string { return "budget." + string(b.Scope) + "." + string(b.Measure) }

// String is a clause such as "the message's budget of $5.00 is spent ($5.02)".
func (b Breach) String() string {
	owner := "the " + string(b.Scope) + "'s"
	if b.Scope == Day {
		owner = "the account's daily"
	} else if b.Default {
		owner += " default"
	}
	clause := fmt.Sprintf("%s budget of %s is spent", owner, b.amount(b.Limit))
	if spent := b.amount(b.Spent); spent != b.amount(b.Limit) {
		clause += " (" + spent + ")"
	}
	return clause
}

// Remedy is a clause that says how to make room in a session.
func (b Breach) Remedy(session string) string {
	if b.Scope == Day {
		return fmt.Sprintf("wait for midnight, or raise the day's %s in config.toml", b.Measure)
	}
	if b.Scope == Task {
		return "give this work more with `" + b.Command(session) + "`" // The flag's value is not the task's total.
	}
	return "raise it with `" + b.Command(session) + "`"
}

// HasFlag reports whether a flag of resume can raise the limit.
func (b Breach) HasFlag() bool { return b.Scope != "" && b.Scope != Day }

// Command returns the command that resumes a session, with a higher limit if a flag can set one. It has no
// placeholder, so a person can paste it as it is.
func (b Breach) Command(session string) string {
	return Command(session, b.Raise())
}

// Raise returns the limits that [Breach.Command] sets, or nil if no flag can raise this one.
func (b Breach) Raise() *drover.Raise {
	if !b.HasFlag() {
		return nil
	}
	higher := b.nextLimit().Budget()
	switch b.Scope {
	case Session:
		return &drover.Raise{SessionBudget: higher}
	case Batch:
		return &drover.Raise{BatchBudget: higher}
	default:
		return &drover.Raise{Budget: higher}
	}
}

// Lifting returns the raise that takes away the limits which are used up.
func Lifting(left drover.Budget) *drover.Raise {
	var lifted drover.Budget
	for _, limit := range LimitsOf(left) {
		if limit.Amount == Least && (limit.Measure == Cost || limit.Measure == Tokens || limit.Measure == Time) {
			lifted = Merge(lifted, Limit{Measure: limit.Measure, Amount: drover.NoLimit}.Budget())
		}
	}
	return &drover.Raise{Budget: lifted}
}

// Command returns the command that resumes a session or a review with a raise, which may be nil.
func Command(name string, raise *drover.Raise) string {
	command := "drover resume " + name
	if raise == nil {
		return command
	}
	if !raise.SessionBudget.IsZero() {
		command += " --budget-for session"
	}
	for _, limit := range LimitsOf(Merge(raise.Budget, raise.SessionBudget)) {
		command += " --" + limit.flag()
	}
	for _, limit := range LimitsOf(raise.BatchBudget) {
		command += " --batch-" + limit.flag()
	}
	return command
}

func (l Limit) flag() string {
	value := l.Text()
	if l.Measure == OneTool {
		value = shellWord(l.Tool + "=" + value)
	}
	return strings.ReplaceAll(string(l.Measure), "_", "-") + " " + value
}

func shellWord(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_.:/=") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// nextLimit lets the work spend about as much again. It is a multiple of the old limit, so that it is as round a number.
func (b Breach) nextLimit() Limit {
	next := Limit{Measure: b.Measure, Tool: b.Tool, Amount: drover.NoLimit}
	if b.Scope == Task {
		b.Spent = max(b.Own, (b.Limit+1)/2) // The flag is for this work, and the task's total follows.
	}
	if b.Limit > 0 {
		if amount := (2*b.Spent + b.Limit/2) / b.Limit * b.Limit; amount <= Most {
			next.Amount = amount
		}
	}
	return next
}

// work writes milliseconds as a flag takes them, without the zeros of "6h0m0s".
func work(ms int64) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(ms) * time.Millisecond).String())
}

func (b Breach) amount(n int64) string {
	switch b.Measure {
	case Cost:
		return Dollars(n)
	case Time:
		return work((n+50)/100*100) + " of work"
	case Tokens:
		return words.Count(n, "token")
	case ToolCalls:
		return words.Count(n, "tool call")
	default:
		return words.Count(n, b.Tool+" call")
	}
}

// Dollars writes micro-dollars exactly, with at least the cents.
func Dollars(micro int64) string {
	fraction := fmt.Sprintf("%06d", micro%1e6)
	return fmt.Sprintf("$%d.%s%s", micro/1e6, fraction[:2], strings.TrimRight(fraction[2:], "0"))
}
