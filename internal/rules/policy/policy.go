package policy

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/tool"
)

// A Policy is ordered rules, and a verdict for what none of them matches.
type Policy struct {
	Name string
}

// BuiltInNames lists the policies that need no configuration, the default first.
func BuiltInNames() []string { return []string{"workspace", "read-only", "ask", "open"} }

// BuiltIn returns one of [BuiltInNames].
func BuiltIn(name string) (Policy, bool) {
	switch name {
	case "workspace", "read-only", "ask", "open":
		return Policy{Name: name}, true
	}
	return Policy{}, false
}

// Decide judges a call by its kind.
func (p Policy) Decide(call tool.Call) Verdict {
	reads := call.Kind == drover.ToolRead || call.Kind == drover.ToolSearch
	switch {
	case p.Name != "open" && call.Partial:
		return Verdict{Action: drover.ActionDeny, Rule: p.Name + ": unsure", Reason: "drover could not see the whole call.", Unsure: true}
	case p.Name == "read-only" && !reads:
		return Verdict{Action: drover.ActionDeny, Rule: "read-only: default", Reason: "This session may only read."}
	case p.Name == "ask" && !reads:
		return Verdict{Action: drover.ActionAsk, Rule: "ask: default", Reason: "This call needs a person's approval."}
	}
	return Verdict{Action: drover.ActionAllow, Rule: p.Name + ": default"}
}
