package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	loopRule = "loop"
	// callLength is how much of a call goes into a sentence.
	callLength = 120
)

// A Halt says which guard ended a turn.
type Halt struct {
	StopReason drover.StopReason `json:"stopReason"`
	Rule       string            `json:"rule"`
	Breach     budget.Breach     `json:"breach,omitzero"`
	// Command is the resume command that carries the work on. It is set if a plain resume would give the
	// work up.
	Command string `json:"command,omitempty"`
}

// Raise returns the limits that Command sets, if any.
func (h Halt) Raise() *drover.Raise {
	if h.Command == "" {
		return nil
	}
	return h.Breach.Raise()
}

// Progress is what halted work hands on to the message that takes it up.
type Progress struct {
	Spent       budget.Spend `json:"spent,omitzero"`
	PromptKnown bool         `json:"promptKnown,omitempty"`
}

// halt ends the work and its processes, unless that is already under way.
func (s *step) halt(cut Cut) {
	if !s.Work.Cut.Kind.final() {
		s.stopWork(cut)
	}
}

func (s *step) overBudget(breach budget.Breach) Cut {
	advice := breach.Remedy(s.Name)
	if breach.Scope == budget.Day {
		advice += ", then use `drover resume " + s.Name + "`"
	}
	command := breach.Command(s.resumable())
	if s.Role.Review != "" && breach.Scope == budget.Session {
		command = "" // A resume of the review opens new sessions.
	}
	return Cut{
		Kind: CutHalted, Detail: sentence(breach.String(), "", advice),
		Halt: Halt{StopReason: drover.StopBudgetExceeded, Rule: breach.Rule(), Breach: breach, Command: command},
	}
}

func (s *step) inLoop(verdict loop.Verdict, summary string) Cut {
	return s.haltFor(drover.StopLoopDetected, loopRule, verdict.Detail(text.Line(summary, callLength)))
}

func (s *step) againstPolicy(opening string, call Judged) Cut {
	return s.haltFor(drover.StopPolicyBlocked, call.Verdict.Rule,
		fmt.Sprintf("%s %s, against rule %s", opening, nameCall(call.Call), call.Verdict.Rule))
}

func (s *step) haltFor(stopReason drover.StopReason, rule, cause string) Cut {
	advice := fmt.Sprintf("see `drover log %s`, then use `drover resume %[1]s`", s.Name)
	return Cut{Kind: CutHalted, Detail: sentence(strings.TrimRight(cause, "."), "", advice), Halt: Halt{StopReason: stopReason, Rule: rule}}
}

func nameCall(call drover.ToolCall) string {
	return words.Tool(call) + " `" + text.Line(call.Summary, callLength) + "`"
}

func (in TokenRevoked) apply(s *step) {
	for _, message := range slices.Clone(s.Queue) {
		if message.Token.ID == in.ID {
			s.turnAway(message, admission.Decide(admission.Facts{TokenEnded: true}))
		}
	}
	if s.Work.Phase != "" && s.Work.Lineage[0].Token.ID == in.ID {
		s.halt(s.haltFor(drover.StopIdentityRejected, "token", "The token that sent it was revoked"))
	}
}
