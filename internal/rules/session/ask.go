package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// reminderBytes is how much of a call reminds the agent of it.
const reminderBytes = 16 << 10

// An Ask is an approval, together with the tool call that it is for. If that call is gone, as after a
// restart, the answer stays here until a continue tells the agent. A yes then lets the same call run once.
type Ask struct {
	drover.Approval
	Digest string `json:"digest"`
	// Ticket is set while the agent waits at the gate.
	Ticket int `json:"-"`
}

func (a Ask) isPending() bool { return a.State == drover.ApprovalPending }

func (a Ask) isGrant() bool { return a.State == drover.ApprovalApproved && !a.Question }

func (a Ask) wait() *drover.Wait {
	wait := &drover.Wait{
		Cause: drover.WaitApproval, Approval: a.ID, Until: &a.Deadline,
		Label: "needs approval: " + nameCall(a.Tool), Remedy: "drover approve " + string(a.ID),
	}
	if a.Question {
		wait.Label, wait.Remedy = "the agent has a question", wait.Remedy+" -m ANSWER"
	}
	return wait
}

// refusal is what the agent is told of an ask that did not end in a yes.
func (a Ask) refusal() string {
	opening := "The person denied this call."
	switch {
	case a.Question && a.Note == "":
		return "The person did not answer. Decide for yourself, state your assumption and carry on."
	case a.Question:
		opening = "The person did not pick an answer."
	case a.State == drover.ApprovalExpired:
		return "This call needs a person's approval, and nobody gave it in time. Carry on without it, and say so in your answer."
	}
	if a.Note != "" {
		return opening + " They say: " + string(a.Note)
	}
	return opening + " Carry on without it, and say so in your answer."
}

// AtGate reports whether the live turn waits for a person.
func (s State) AtGate() bool {
	return s.Work.Cut.Kind == "" && slices.ContainsFunc(s.Work.Asks, func(a Ask) bool { return a.Ticket != 0 })
}

func (t Work) firstPending() *Ask {
	if i := slices.IndexFunc(t.Asks, Ask.isPending); i >= 0 {
		return &t.Asks[i]
	}
	return nil
}

func (t Work) pending() (approvals []drover.Approval) {
	for _, ask := range t.Asks {
		if ask.isPending() {
			approvals = append(approvals, ask.Approval)
		}
	}
	return approvals
}

func (t Work) granted(call drover.ToolCall) bool {
	return slices.ContainsFunc(t.Asks, func(a Ask) bool {
		return a.isGrant() && a.Ticket == 0 && a.Tool.Name == call.Name && a.Tool.Summary == call.Summary
	})
}

func (t *Work) releaseTickets() {
	for _, ask := range t.Asks {
		t.releaseTicket(ask.Ticket)
	}
}

func (t *Work) releaseTicket(ticket int) {
	if i := slices.IndexFunc(t.Asks, func(a Ask) bool { return a.Ticket == ticket }); i >= 0 && ticket != 0 {
		t.Asks = slices.Clone(t.Asks)
		t.Asks[i].Ticket = 0
	}
}

func (t *Work) dropAsks(drop func(Ask) bool) {
	if slices.ContainsFunc(t.Asks, drop) {
		t.Asks = slices.DeleteFunc(slices.Clone(t.Asks), drop)
	}
}

// announceAnswers returns the text that tells the agent of the answers that came while it was not waiting.
func (t Work) announceAnswers() string {
	var told strings.Builder
	for _, ask := range t.Asks {
		switch ask.Detail = text.Head(ask.Detail, reminderBytes); {
		case ask.isPending():
		case ask.Question && ask.State == drover.ApprovalApproved:
			fmt.Fprintf(&told, "\n\nYou asked the person:\n%s\nThey answer: %s", ask.Detail, ask.Note)
		case ask.Question:
			fmt.Fprintf(&told, "\n\nYou asked the person:\n%s\n%s", ask.Detail, ask.refusal())
		case ask.isGrant():
			fmt.Fprintf(&told, "\n\nThis %s call was waiting for approval, and has not run:\n%s\n"+
				"The person approved it. Make exactly the same call again, and it will run once.", words.Tool(ask.Tool), ask.Detail)
		default:
			fmt.Fprintf(&told, "\n\nThis %s call was waiting for approval, and has not run:\n%s\n%s", words.Tool(ask.Tool), ask.Detail, ask.refusal())
		}
	}
	return told.String()
}

// forgetAnnounced drops the answers that the agent has now been told. A grant stays until it is used.
func (t *Work) forgetAnnounced() {
	t.dropAsks(func(a Ask) bool { return !a.isPending() && !a.isGrant() })
}
