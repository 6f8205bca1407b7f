package session

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
)

const questionRule = "question"

// ask makes a tool call wait for a person. If the same call already has a pending or granted approval, as
// after a restart, it uses that one.
func (s *step) ask(in ToolAsks) {
	same := slices.IndexFunc(s.Work.Asks, func(a Ask) bool {
		return a.Digest == in.Digest && a.Ticket == 0 && (a.isPending() || a.isGrant())
	})
	if same >= 0 {
		s.Work.Asks = slices.Clone(s.Work.Asks)
		s.Work.Asks[same].Ticket, s.Work.Asks[same].Tool = in.Ticket, in.Call
		s.passAnswers()
		return
	}
	if in.Question {
		in.Verdict = policy.Verdict{Action: drover.ActionAsk, Rule: questionRule}
	}
	s.recordDecision(in.Judged, in.Verdict)
	ask := Ask{Digest: in.Digest, Ticket: in.Ticket, Approval: drover.Approval{
		ID: drover.ApprovalID(s.world.NewID()), Session: s.Name, Message: s.Work.Root,
		Tool: in.Call, Detail: in.Detail, Question: in.Question, ReasonUnheard: in.ReasonUnheard, Rule: in.Verdict.Rule,
		State: drover.ApprovalPending, AskedAt: s.world.Now, Deadline: s.world.Now.Add(s.world.Guards.ApprovalTimeout),
	}}
	s.Work.Asks = append(slices.Clip(s.Work.Asks), ask)
	s.recordApproval(ask)
}

func (in Answer) apply(s *step) {
	Alarm{}.apply(s) // Expire overdue approvals first, so that a late answer does not count.
	state := drover.ApprovalDenied
	if in.Approve {
		state = drover.ApprovalApproved
	}
	s.endAsks(func(ask *Ask) {
		if ask.ID == in.ID {
			ask.State, ask.Note, ask.By = state, drover.OptionalText(in.Note), s.world.Actor
		}
	})
}

func (s *step) expireAsks() {
	s.endAsks(func(ask *Ask) {
		if !ask.Deadline.After(s.world.Now) {
			ask.State = drover.ApprovalExpired
		}
	})
}

func (s *step) withdrawAsks() {
	s.Work.releaseTickets()
	s.endAsks(func(ask *Ask) { ask.State = drover.ApprovalWithdrawn })
}

// withdrawGivenUp withdraws the approvals whose calls the agent stopped waiting for, except the call with
// the digest but. Call it only once the agent has moved on: until then it may just have been dying, and
// would need the approvals after its restart.
func (s *step) withdrawGivenUp(but string) {
	s.endAsks(func(ask *Ask) {
		if ask.Ticket == 0 && ask.Digest != but {
			ask.State = drover.ApprovalWithdrawn
		}
	})
}

// endAsks lets decide give each pending ask a final state, and acts on those.
func (s *step) endAsks(decide func(*Ask)) {
	for _, ask := range s.Work.Asks {
		if !ask.isPending() {
			continue
		}
		if decide(&ask); ask.isPending() {
			continue
		}
		ask.EndedAt = new(s.world.Now)
		s.Work.Asks = slices.Clone(s.Work.Asks)
		s.Work.Asks[slices.IndexFunc(s.Work.Asks, func(a Ask) bool { return a.ID == ask.ID })] = ask
		s.recordApproval(ask)
		if (ask.State == drover.ApprovalDenied || ask.State == drover.ApprovalExpired) && !ask.Question {
			s.deny(ask.Tool, policy.Verdict{Rule: ask.Rule, Reason: ask.refusal()})
		}
	}
	s.passAnswers()
}

// passAnswers gives the waiting agent the answers to its asks. If the turn is about to be cut, it keeps
// them for the continue instead.
func (s *step) passAnswers() {
	for _, ask := range s.Work.Asks {
		if ask.Ticket != 0 && !ask.isPending() && s.Work.Cut.Kind == "" && !s.world.ShuttingDown {
			s.passAnswer(ask)
		}
	}
}

// passAnswer gives an ended ask to the agent that waits for it, which uses it up.
func (s *step) passAnswer(ask Ask) {
	s.Work.dropAsks(func(a Ask) bool { return a.ID == ask.ID })
	answer, action := AnswerTool{Ticket: ask.Ticket, Allow: true, Reply: string(ask.Note)}, drover.ActionAllow
	if ask.State != drover.ApprovalApproved {
		answer, action = AnswerTool{Ticket: ask.Ticket, Reason: ask.refusal()}, drover.ActionDeny
	}
	s.recordDecision(Judged{Call: ask.Tool, Digest: ask.Digest}, policy.Verdict{Action: action, Rule: "approval " + string(ask.ID), Reason: answer.Reason})
	s.do(answer)
}

func (s *step) recordApproval(ask Ask) {
	event := drover.Event{Type: drover.EventApproval, Approval: &ask.Approval, Digest: ask.Digest, Rule: ask.Rule, Actor: ask.By}
	if ask.isPending() {
		event.Wait = ask.wait()
	}
	s.record(event)
}
