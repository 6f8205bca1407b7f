// Package loop notices an agent that goes round in circles, by how long it has
// seen nothing new. A short cycle of the very same steps is caught soonest. A false
// halt costs more than a missed loop, so whatever is in doubt counts as new.
package loop

import "fmt"

const (
	maxCycle = 4
	// refuseAfter whole rounds, the cycle's calls no longer run.
	refuseAfter = 3
	haltAt      = 6
)

// A VerdictKind says what to do with a step.
type VerdictKind int

// The kinds of verdict.
const (
	// Pass lets the agent go on.
	Pass VerdictKind = iota
	// Refuse keeps one call from running. The turn goes on.
	Refuse
	// Halt ends the turn.
	Halt
)

// A Verdict is the judgement of one step. The zero value passes it.
type Verdict struct {
	Kind VerdictKind
	// Cycle is how many calls, blocks of text or sentences make up a round.
	Cycle int
	// Rounds is how often the cycle ran. On a halt, refused tries count too.
	Rounds int
	// Stale is set in place of Cycle and Rounds: how many calls, or bytes of text, had nothing new.
	Stale int
	// Spoken is set when the loop is of text alone.
	Spoken bool
}

// Note tells an agent why its call was refused. The summary is the call in one line, or empty.
func (v Verdict) Note(summary string) string {
	if v.Stale > 0 {
		return fmt.Sprintf("drover did not run this call: your last %d calls showed you nothing new. "+
			"Change your approach, or stop and say what blocks you. If you are waiting for something, sleep much longer between tries. "+
			"If the next few calls show nothing new either, this turn will be halted.", v.Stale)
	}
	return fmt.Sprintf("drover did not run this call: you have made %s %d times in a row with the same %s. "+
		"Change your approach, or stop and say what blocks you. If you are waiting for something, sleep between tries. "+
		"If you go on repeating, this turn will be halted.", v.calls(summary), v.Rounds, v.results())
}

// Detail tells the person why a turn was halted. The summary is the latest call in one line, or empty.
func (v Verdict) Detail(summary string) string {
	switch {
	case v.Stale > 0 && v.Spoken:
		return fmt.Sprintf("The agent only repeated itself for the last %d bytes of its answer.", v.Stale)
	case v.Stale > 0 && summary != "":
		return fmt.Sprintf("The agent saw nothing new in its last %d calls (among them `%s`).", v.Stale, summary)
	case v.Stale > 0:
		return fmt.Sprintf("The agent saw nothing new in its last %d calls.", v.Stale)
	case v.Spoken:
		return fmt.Sprintf("The agent said the same thing %d times in a row without calling a tool.", v.Rounds)
	}
	return fmt.Sprintf("The agent tried %s %d times in a row with nothing new.", v.calls(summary), v.Rounds)
}

func (v Verdict) calls(summary string) string {
	switch {
	case v.Cycle > 1 && summary != "":
		return fmt.Sprintf("the same %d calls (among them `%s`)", v.Cycle, summary)
	case v.Cycle > 1:
		return fmt.Sprintf("the same %d calls", v.Cycle)
	case summary != "":
		return fmt.Sprintf("the same call (`%s`)", summary)
	default:
		return "the same call"
	}
}

func (v Verdict) results() string {
	if v.Cycle > 1 {
		return "results"
	}
	return "result"
}
