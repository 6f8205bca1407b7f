package budget

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/words"
)

// Rule names the limit as the config does, such as "budget.day.max_cost".
func (b Breach) Rule() string { return "budget." + string(b.Scope) + "." + string(b.Measure) }

// String is a clause such as "the message's budget of $5.00 is spent ($5.02)".
func (b Breach) String() string {
	owner := "the " + string(b.Scope) + "'s"
	if b.Scope == Day {
		owner = "the account's daily"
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
	flag := "--" + strings.ReplaceAll(string(b.Measure), "_", "-")
	if b.Scope == Session {
		flag = "--budget-for session " + flag
	}
	value := map[Measure]string{Tokens: "N", Cost: "USD", Time: "DURATION", ToolCalls: "N", OneTool: b.Tool + "=N"}[b.Measure]
	return fmt.Sprintf("raise it with `drover resume %s %s %s`", session, flag, value)
}

func (b Breach) amount(n int64) string {
	switch b.Measure {
	case Cost:
		return Dollars(n)
	case Time:
		return (time.Duration(n) * time.Millisecond).Round(100*time.Millisecond).String() + " of work"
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
