package codex

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// A step is a line from Codex, or one of these calls.
const (
	deliver      = "deliver"
	compactFirst = "deliver, compacting first"
	deliverPDF   = "deliver a PDF"
	interrupt    = "interrupt"
	expire       = "expire"
	allow        = "allow"
	deny         = "deny"
	breakPipe    = "break the pipe"
	exit         = "exit"
	confine      = "confine"
	// hookPrefix begins the input of a hook.
	hookPrefix = "hook "
)

// The thread of a scene is "main", and a thread's run has the thread's name.
func note(method, thread, members string) string {
	return fmt.Sprintf(`{"method":%q,"params":{"threadId":%q,"turnId":%[2]q,%s}}`, method, thread, members)
}

func began(thread string) string {
	return note("turn/started", thread, fmt.Sprintf(`"turn":{"id":%q}`, thread))
}

func ended(thread string, s status) string {
	return note("turn/completed", thread, fmt.Sprintf(`"turn":{"id":%q,"status":%q,"error":null}`, thread, s))
}

func failed(failure string) string {
	return note("turn/completed", "main", `"turn":{"id":"main","status":"failed","error":`+failure+`}`)
}

func started(thread, item string) string   { return note("item/started", thread, `"item":`+item) }
func completed(thread, item string) string { return note("item/completed", thread, `"item":`+item) }

func delta(thread, id, piece string) string {
	return note("item/agentMessage/delta", thread, fmt.Sprintf(`"itemId":%q,"delta":%q`, id, piece))
}

func said(thread, id, whole string) string {
	return completed(thread, fmt.Sprintf(`{"type":"agentMessage","id":%q,"text":%q}`, id, whole))
}

func asks(method, thread string) string {
	return `{"id":0,` + note(method, thread, `"itemId":"c"`)[1:]
}

func used(thread string, total, last int) string {
	return note("thread/tokenUsage/updated", thread, fmt.Sprintf(`"tokenUsage":{"total":{"inputTokens":%d},"last":{"inputTokens":%d}}`, total, last))
}

func refuses(request int) string {
	return fmt.Sprintf(`{"id":%d,"error":{"code":-32600,"message":"no"}}`, request)
}

// A hookAnswer stands among the lines for what a hook is told.
type hookAnswer struct {
	event hookEvent
	hookOutput
}

// A play runs a translator and logs all that it does.
type play struct {
	translator *translator
	answer     func(agent.Decision)
	log        []string
}

func newPlay() *play {
	p := &play{answer: func(agent.Decision) {}}
	p.translator = newTranslator(agent.Launch{BackgroundGrace: time.Hour})
	p.translator.thread = "main"
	return p
}

func (p *play) do(step string) []agent.Event {
	t := p.translator
	switch step {
	case deliver, compactFirst:
		t.Deliver(agent.Prompt{ID: "m", Text: "go", CompactFirst: step == compactFirst})
	case deliverPDF:
		t.Deliver(agent.Prompt{ID: "m", Attachments: []agent.Attachment{{Name: "a.pdf", MediaType: "application/pdf"}}})
	case interrupt:
		t.Interrupt()
	case expire:
		t.Expire()
	case allow, deny:
		p.answer(agent.Decision{Allow: step == allow, Reason: "because"})
	case breakPipe:
		t.writeFailed(t.requests, errors.New("broken pipe"))
	case exit:
		t.Exited("killed")
	case confine:
		t.confined = true
	default:
		f, ok := parseFrame([]byte(step))
		if input, isHook := strings.CutPrefix(step, hookPrefix); isHook {
			f, ok = parseHook([]byte(input), func(output any) { t.Send(hookAnswer{f.hook.Event, output.(hookOutput)}) })
		}
		if ok {
			t.Read(f)
		}
	}
	done := t.Take()
	for _, event := range done.Events {
		if asked, ok := event.(agent.ToolAsks); ok {
			p.answer = asked.Answer
		}
		p.log = append(p.log, sketch(event))
	}
	for _, line := range done.Lines {
		p.log = append(p.log, "> "+sketch(line.Value))
	}
	if done.TimerChanged && done.Timer > 0 {
		p.log = append(p.log, "timer "+done.Timer.String())
	}
	return done.Events
}

func sketch(value any) string {
	mark := func(set bool, word string) string { return map[bool]string{true: word}[set] }
	switch v := value.(type) {
	case request:
		return v.Method
	case response:
		if answer, ok := v.Result.(verdict); ok {
			return answer.Decision + answer.Action
		}
		return "error"
	case hookAnswer:
		return joinNonEmpty(" ", string(v.event), v.Tool.Decision)
	case agent.PlanUsage:
		return joinNonEmpty(" ", fmt.Sprint("PlanUsage ", v.Windows[0].Used), mark(v.Overage, "overage"))
	case agent.Text:
		return "Text " + v.Text
	case agent.Spent:
		return fmt.Sprint("Spent ", v.Tokens)
	case agent.ToolAsks:
		return joinNonEmpty(" ", "ToolAsks", v.Call.Summary, mark(v.Call.Subagent, "subagent"), mark(v.Full.Partial, "partial"))
	case agent.ToolEnded:
		return joinNonEmpty(" ", "ToolEnded", v.Output, mark(v.Call.Failed, "failed"))
	case agent.Undelivered:
		return "Undelivered " + string(v.Kind)
	case agent.TurnEnded:
		kind := map[recovery.EndKind]string{
			recovery.Answered: "Answered", recovery.Silent: "Silent", recovery.Refused: "Refused",
			recovery.Truncated: "Truncated", recovery.Interrupted: "Interrupted", recovery.Errored: "Errored",
		}[v.Kind]
		return joinNonEmpty(" ", kind, v.Answer, v.Report.Text, mark(v.Unfit, "unfit"), mark(len(v.Abandoned) > 0, "abandoning"))
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T", v), "agent.")
	}
}
