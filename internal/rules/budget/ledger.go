package budget

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// Scope says whose budget it is.
type Scope string

// The scopes, each named as its table in the config. A batch has only flags.
const (
	Message Scope = "message"
	Session Scope = "session"
	Review  Scope = "review"
	Task    Scope = "task"
	Batch   Scope = "batch"
	Day     Scope = "day"
)

// Measure is a thing that a budget limits.
type Measure string

// The measures, each named as its key in the config.
const (
	Tokens    Measure = "max_tokens"
	Cost      Measure = "max_cost"
	Time      Measure = "max_time"
	ToolCalls Measure = "max_tools"
	OneTool   Measure = "max_tool"
)

// A Line is one budget with what has been spent against it.
type Line struct {
	Scope Scope
	Limit drover.Budget
	// Default applies to each measure that Limit neither sets nor lifts.
	Default drover.Budget
	Spent   Spend
	// Own is the part of a task's spend that is the present work's.
	Own Spend
}

// A Ledger is all the budgets that apply to a piece of work.
type Ledger [6]Line

// With returns the ledger with spent as the message's spend.
func (l Ledger) With(spent Spend) Ledger {
	for i := range l {
		if l[i].Scope == Message {
			l[i].Spent = spent
		}
	}
	return l
}

// A Breach is a limit that is used up. The zero value is none.
type Breach struct {
	Scope   Scope   `json:"scope"`
	Measure Measure `json:"measure"`
	// Tool is the key of a OneTool limit.
	Tool  string `json:"tool,omitempty"`
	Limit int64  `json:"limit"`
	Spent int64  `json:"spent"`
	// Own is as in a [Line].
	Own int64 `json:"own,omitempty"`
	// Default is set if nobody chose the limit.
	Default bool `json:"default,omitempty"`
}

// Found reports whether there is a breach.
func (b Breach) Found() bool { return b.Scope != "" }

func limitOf(b drover.Budget, measure Measure, tool string) int64 {
	switch measure {
	case Tokens:
		return b.Tokens
	case Cost:
		return b.CostMicroUSD
	case Time:
		return b.WorkMs
	case ToolCalls:
		return b.ToolCalls
	default:
		return b.PerTool[tool]
	}
}

func (l Line) breach(measure Measure, tool string) Breach {
	chosen, spent := limitOf(l.Limit, measure, tool), limitOf(l.Spent.asBudget(), measure, tool)
	if limit := cmp.Or(chosen, limitOf(l.Default, measure, tool)); limit > 0 && spent >= limit {
		return Breach{Scope: l.Scope, Measure: measure, Tool: tool, Limit: limit, Spent: spent, Own: limitOf(l.Own.asBudget(), measure, tool), Default: chosen == 0}
	}
	return Breach{}
}

// WhereSpent returns the limits of raise whose measures this line has used up.
func (l Line) WhereSpent(raise drover.Budget) drover.Budget {
	return filter(raise, func(measure Measure, tool string) bool { return l.breach(measure, tool).Found() })
}

// Exhausted returns a limit that leaves no room for any more work. Tool calls
// are not among them, since an agent can answer without one.
func (l Ledger) Exhausted() Breach {
	for _, line := range l {
		for _, measure := range [...]Measure{Cost, Tokens, Time} {
			if breach := line.breach(measure, ""); breach.Found() {
				return breach
			}
		}
	}
	return Breach{}
}

// Recheck returns an earlier breach as it stands now.
func (l Ledger) Recheck(old Breach) Breach {
	for _, line := range l {
		if line.Scope == old.Scope {
			return line.breach(old.Measure, old.Tool)
		}
	}
	return Breach{}
}

// Charge returns what one more call spends, or else the limit that has no room
// for it. Calls are counted by tool only where a limit names that tool, since
// an agent can make up names without end.
func (l Ledger) Charge(call drover.ToolCall) (Spend, Breach) {
	charge := Spend{Usage: drover.Usage{ToolCalls: 1}}
	for _, line := range l {
		if breach := line.breach(ToolCalls, ""); breach.Found() {
			return Spend{}, breach
		}
		for _, tool := range [...]string{ToolKey(call.Name), string(call.Kind)} {
			if line.Limit.PerTool[tool] <= 0 {
				continue
			}
			if breach := line.breach(OneTool, tool); breach.Found() {
				return Spend{}, breach
			}
			if charge.PerTool == nil {
				charge.PerTool = map[string]int64{}
			}
			charge.PerTool[tool] = 1
		}
	}
	return charge, Breach{}
}

// ToolKey is how a limit names a tool. Agents differ in letter case, and Codex
// writes a dash in an MCP tool's name as an underscore.
func ToolKey(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

// Limits reports whether anyone chose a limit for a measure.
func (l Ledger) Limits(measure Measure) bool {
	return slices.ContainsFunc(l[:], func(line Line) bool { return limitOf(line.Limit, measure, "") > 0 })
}
