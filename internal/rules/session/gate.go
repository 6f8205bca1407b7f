package session

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/loop"
)

// TurnIsOver is what an agent hears when it asks to run a tool too late.
const TurnIsOver = "This turn is over, so the call was not run."

const nobodyAnswers = "Nobody answers questions during a review. Decide for yourself, and put any doubt in your answer."

// maxDenials limits how many denied calls a message lists. All of them are still counted.
const maxDenials = 20

// apply charges the call as it starts, since not every call comes to the gate. If a budget has no room for
// the call, the turn is halted, and the gate then lets nothing through.
func (in ToolStarted) apply(s *step) {
	if s.Work.Phase != Running {
		return
	}
	s.record(drover.Event{Type: drover.EventToolCall, Tool: &in.Call})
	s.Work.Cut.Yields = false
	if s.Work.granted(in.Call) {
		return // It was charged when it first asked.
	}
	charge, breach := s.ledger().Charge(in.Call)
	if breach.Found() {
		s.halt(s.overBudget(breach))
	} else if s.Work.Cut.Kind != CutHalted {
		s.spend(charge)
	}
}

// apply is the gate, which decides whether a tool call may run.
func (in ToolAsks) apply(s *step) {
	if s.Work.Phase == Running && s.Work.Cut.Kind == "" {
		s.judge(in)
	} else if s.Work.Cut.Kind != CutHalted {
		s.do(AnswerTool{Ticket: in.Ticket, Reason: TurnIsOver})
	}
	// A halted call gets no answer, since even a denial would cost a model call.
	if s.Work.Cut.Kind == CutHalted {
		s.Work.Cut.Yields = false
		s.recordDecision(in.Judged, policy.Verdict{Action: drover.ActionHalt, Rule: s.Work.Cut.Halt.Rule})
	}
}

func (s *step) judge(in ToolAsks) {
	s.withdrawGivenUp(in.Digest)
	verdict := in.Verdict
	if in.Question && s.Role.Review != "" {
		verdict = policy.Verdict{Action: drover.ActionDeny, Rule: questionRule, Reason: nobodyAnswers}
	}
	if verdict.Action == drover.ActionHalt {
		s.deny(in.Call, verdict)
		s.halt(s.againstPolicy("The agent tried", in.Judged))
		return
	}
	if breach := s.ledger().Exhausted(); breach.Found() {
		s.halt(s.overBudget(breach))
		return
	}
	switch looping := s.watchLoops(in.Thread, in.Step, loop.History.Before); {
	case looping.Kind == loop.Halt:
		s.halt(s.inLoop(looping, in.Call.Summary))
	case looping.Kind == loop.Refuse:
		note := looping.Note(in.Call.Summary)
		s.recordDecision(in.Judged, policy.Verdict{Action: drover.ActionDeny, Rule: loopRule, Reason: note})
		s.do(AnswerTool{Ticket: in.Ticket, Reason: note, Looping: true})
	case verdict.Action == drover.ActionAsk, verdict.Action == drover.ActionAllow && in.Question:
		s.ask(in)
	case verdict.Action == drover.ActionAllow:
		s.recordDecision(in.Judged, verdict)
		s.do(AnswerTool{Ticket: in.Ticket, Allow: true})
	default:
		// Any verdict that is not known to allow the call denies it.
		verdict.Action = drover.ActionDeny
		s.recordDecision(in.Judged, verdict)
		s.deny(in.Call, verdict)
		s.do(AnswerTool{Ticket: in.Ticket, Reason: verdict.Reason})
	}
}

func (s *step) recordDecision(call Judged, verdict policy.Verdict) {
	s.record(drover.Event{
		Type: drover.EventDecision, Tool: &call.Call, Digest: call.Digest,
		Action: verdict.Action, Rule: verdict.Rule, Text: verdict.Reason,
	})
}

// deny lists a call among the message's denials.
func (s *step) deny(call drover.ToolCall, verdict policy.Verdict) {
	head := s.edit(s.Work.head())
	if head.Denied++; len(head.Denials) < maxDenials {
		head.Denials = append(slices.Clip(head.Denials), drover.Denial{Tool: call, Rule: verdict.Rule, Reason: verdict.Reason})
	}
}

func (in ToolEnded) apply(s *step) {
	if s.Work.Phase != Running {
		return
	}
	event := drover.Event{Type: drover.EventToolResult, Tool: &in.Call, Text: in.Output, Diff: in.Diff, Digest: in.Digest}
	if in.Denied {
		event.Action = drover.ActionDeny
	}
	s.record(event)
	switch {
	case in.Ticket != 0:
		s.Work.releaseTicket(in.Ticket)
	case in.ranAgainstPolicy():
		// It is too late to deny, and the next such call could not be denied either.
		s.halt(s.againstPolicy("Without asking, the agent ran", in.Judged))
	case !in.Looping && s.Work.Cut.Kind == "":
		if verdict := s.watchLoops(in.Thread, in.Step, loop.History.After); verdict.Kind == loop.Halt {
			s.halt(s.inLoop(verdict, in.Call.Summary))
		}
	}
}

func (in ToolEnded) ranAgainstPolicy() bool {
	// Agents think, plan and search the web without asking, so those calls count only if a rule names
	// them.
	unnamed := in.Verdict.Default && (in.Call.Kind == drover.ToolOther || in.Call.Kind == drover.ToolFetch)
	// A call that failed without coming to the gate may be one that the agent itself refused.
	denied := in.Verdict.Action == drover.ActionDeny && !in.Verdict.Unsure && !in.Call.Failed
	return !unnamed && (denied || in.Verdict.Action == drover.ActionHalt)
}
