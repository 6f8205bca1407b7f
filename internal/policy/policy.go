package policy

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A Policy is ordered rules, and a verdict for what none of them matches. It
// never changes, so copies are cheap and safe to share.
type Policy struct {
	Name     string
	rules    []rule
	fallback Verdict
}

type rule struct {
	verdict Verdict
	matches func(*judge, *act) bool
	// atLeast is set if a stricter default still holds for what it matches.
	atLeast bool
}

// Extend returns a policy whose own rules come before those of p. It keeps the
// default of p if fallback is empty.
func (p Policy) Extend(name string, rules []Rule, fallback drover.Action) Policy {
	own := make([]rule, len(rules))
	for i, r := range rules {
		label := fmt.Sprintf("%s: rule %d (line %d)", name, i+1, r.Line)
		own[i] = rule{verdict: userVerdict(r.Action, label, r.Reason), matches: r.matches}
	}
	extended := Policy{name, slices.Concat(own, p.rules), p.fallback}
	if fallback != "" {
		extended.fallback = userVerdict(fallback, name+": default", "")
	}
	return extended
}

func userVerdict(action drover.Action, rule, reason string) Verdict {
	switch {
	case action == drover.ActionAllow:
		reason = ""
	case reason != "":
	case action == drover.ActionAsk:
		reason = "This session's policy wants a person to approve this call."
	case action == drover.ActionHalt:
		reason = "This session's policy stops the work at this call, until a person has looked at it."
	default:
		reason = "This session's policy does not allow this call. Go on without it, and say in your answer what you could not do."
	}
	return Verdict{Action: action, Rule: rule, Reason: reason}
}

// Decide splits a call into acts, gives each the verdict of the first rule that
// matches it, and returns the strictest.
func (p Policy) Decide(call tool.Call, site *Site, world World) Verdict {
	switch {
	case p.fallback.Action == "":
		return p.Unsure("the session has no policy")
	case len(p.rules) == 0 && p.fallback.Action == drover.ActionAllow:
		return p.fallback
	case call.Partial:
		return p.Unsure("the agent did not show all of it")
	}
	j := judge{policy: &p, call: &call, site: site, world: world}
	if j.judgeCall(); j.err != nil && j.verdict.Action != drover.ActionHalt {
		return p.Unsure(j.err.Error())
	}
	return j.verdict
}

// Unsure is the verdict on a call that could not be judged.
func (p Policy) Unsure(cause string) Verdict {
	return Verdict{
		Action: drover.ActionDeny, Rule: p.Name + ": unsure", Unsure: true,
		Reason: "drover could not check this call: " + text.Line(cause, 200) + ". Try it again in a simpler form, or in smaller steps.",
	}
}

// weigh judges one act, and keeps its verdict if that is the strictest so far.
func (j *judge) weigh(a act) {
	j.act = a
	j.weighed = j.weighed || !a.passive()
	for i := range j.policy.rules {
		if r := &j.policy.rules[i]; r.matches(j, &j.act) {
			j.keep(r.verdict, 2*strictness(r.verdict.Action)+1) // A rule says more than a default.
			if r.atLeast {
				break
			}
			return
		}
	}
	if !a.passive() {
		fallback := j.policy.fallback
		fallback.Default = true
		j.keep(fallback, 2*strictness(fallback.Action))
	}
}

func (j *judge) keep(v Verdict, rank int) {
	if rank > j.rank {
		j.verdict, j.rank = v, rank
	}
}

func strictness(action drover.Action) int {
	return 1 + slices.Index([]drover.Action{drover.ActionAllow, drover.ActionAsk, drover.ActionDeny, drover.ActionHalt}, action)
}

// Loosens takes any other policy for a looser one, except read-only.
func Loosens(asked, current string) bool { return asked != "" && asked != current && asked != ReadOnly }
