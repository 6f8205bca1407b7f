package runner

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// Streamed text is buffered this long, or up to this size, so that each word does not cost a commit.
	textDelay = 50 * time.Millisecond
	textChunk = 32 << 10

	detailLength = 500

	// Output is counted in steps, since each count rewrites the session's row.
	printedStep = 256 << 10
)

// observe turns an agent's event into inputs for the rules.
func (r *Runner) observe(event agent.Event) {
	if _, more := event.(agent.Text); !more {
		r.tellText()
	}
	switch event := r.masked(event).(type) {
	case agent.Moved:
		r.tell(session.Moved(event))
	case agent.Spent:
		cost := event.CostMicroUSD + r.prices.Of(event.Tokens, event.Cached, event.Output)
		r.tell(session.Spent{Spend: budget.Spend{Usage: drover.Usage{Tokens: event.Tokens, CostMicroUSD: cost}}})
	case agent.PlanUsage:
		r.tell(session.PlanUsage(event))
	case agent.Exited:
		r.log.Info("agent exited", "detail", event.Detail)
		r.endTurn()
		r.closing = true
		r.tell(session.Exited{Detail: text.Line(event.Detail, detailLength), Given: r.given})
	case agent.ToolAsks:
		if r.turn == nil {
			event.Answer(agent.Decision{Reason: session.TurnIsOver})
			return
		}
		r.toolAsks(event)
	default:
		if r.turn != nil {
			r.observeTurn(event, time.Now())
		}
	}
}

// masked hides the environment's secrets where they turn up by accident: in
// errors, and in what tools take and give. The model's prose stays as it is.
func (r *Runner) masked(event agent.Event) agent.Event {
	mask := func(s string) string { return text.MaskCut(r.masker, s) }
	switch e := event.(type) {
	case agent.Exited:
		e.Detail = mask(e.Detail)
		return e
	case agent.Undelivered:
		e.Detail = mask(e.Detail)
		return e
	case agent.Notice:
		e.Text = mask(e.Text)
		return e
	case agent.TurnEnded:
		e.Report.Text, e.Abandoned = mask(e.Report.Text), slices.Clone(e.Abandoned)
		for i, work := range e.Abandoned {
			e.Abandoned[i] = text.Line(mask(work), detailLength)
		}
		return e
	case agent.ToolStarted:
		e.Call.Summary = mask(e.Call.Summary)
		return e
	case agent.ToolAsks:
		e.Call.Summary = mask(e.Call.Summary)
		return e
	case agent.ToolEnded:
		e.Call.Summary, e.Output, e.Diff = mask(e.Call.Summary), mask(e.Output), mask(e.Diff)
		return e
	}
	return event
}

func (r *Runner) observeTurn(event agent.Event, now time.Time) {
	t := r.turn
	// A notice is no progress, or an agent could say that it is retrying for ever.
	if _, notice := event.(agent.Notice); !notice {
		t.watchdog.heard(now)
	}
	switch event := event.(type) {
	case agent.Receipt:
		t.received = true
		r.tell(session.Receipt{})
	case agent.Undelivered:
		r.undelivered(rejection.Cause(event))
	case agent.Thinking:
		if event.Plan != "" {
			r.tell(session.Planned{Text: r.masker.Replace(event.Plan)})
		}
		r.tellAnswering()
	case agent.Text:
		r.tellAnswering()
		if !t.hasText() {
			t.textDue = now.Add(textDelay)
		}
		if t.text.WriteString(event.Text); t.text.Len() >= textChunk {
			r.tellText()
		}
		if verdict := t.speech.Write(event.Text); verdict.Kind == loop.Halt {
			r.tellText()
			r.tell(session.Said{Verdict: verdict})
			t.speech = loop.Speech{}
		}
	case agent.ToolStarted:
		r.tellAnswering()
		r.tellSaid()
		t.watchdog.toolStarted(event.Call)
		r.tell(session.ToolStarted(event))
	case agent.ToolEnded:
		r.toolEnded(event)
	case agent.Notice:
		// After a retry, the agent says again what it had begun to say.
		t.speech = loop.Speech{}
		t.watchdog.excuse(event.Quiet)
		r.notice(event.Text)
	case agent.TurnEnded:
		r.turnEnded(event)
	}
}

func (r *Runner) turnEnded(event agent.TurnEnded) {
	for ticket := range r.turn.asks {
		r.turn.answer(session.AnswerTool{Ticket: ticket, Reason: session.TurnIsOver})
	}
	// Text that an error cut off comes again, through no fault of the agent's.
	if event.Kind == recovery.Truncated {
		if verdict := r.turn.speech.CutOff(); verdict.Kind == loop.Halt {
			r.tellText()
			r.tell(session.Said{Verdict: verdict})
		} else {
			r.tellSaid()
		}
	}
	r.endTurn()
	ended := session.TurnEnded{
		Kind: event.Kind, Answer: event.Answer, ErasedPrompt: event.ErasedPrompt, Unfit: event.Unfit || r.closing, Abandoned: event.Abandoned,
	}
	if event.Kind != recovery.Answered {
		ended.Failure = recovery.Read(event.Report, r.host.Now(), r.zone)
	}
	r.tell(ended)
}

func (r *Runner) notice(sentence string) {
	r.tell(session.Observed{Event: drover.Event{Type: drover.EventNotice, Text: text.Line(sentence, detailLength)}})
	r.countPrinted(detailLength) // However short, it takes a row.
}

func (r *Runner) countPrinted(bytes int) {
	if r.printed += int64(bytes); r.printed >= printedStep {
		r.tell(session.Printed{Bytes: r.printed})
		r.printed = 0
	}
}

func (r *Runner) tellAnswering() {
	if !r.turn.answering {
		r.turn.answering = true
		r.tell(session.Answering{})
	}
}

func (r *Runner) tellSaid() {
	if step, said := r.turn.speech.End(); said {
		r.tell(session.Said{Step: step})
	}
}

func (r *Runner) tellText() {
	if r.turn != nil && r.turn.hasText() {
		r.tell(session.Observed{Event: drover.Event{Type: drover.EventText, Text: r.turn.text.String()}})
		r.countPrinted(r.turn.text.Len())
		r.turn.text.Reset()
	}
}
