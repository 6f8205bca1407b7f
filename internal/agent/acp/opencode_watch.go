package acp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	openCodeOverflow = "ContextOverflowError"
	// maxCuts bounds the responses in a row that may end early. OpenCode follows
	// each with a new request at once, and without limit.
	maxCuts = 3
)

// An openCodeWatch translates what OpenCode leaves out of ACP: retries, an
// error's status, each model call's usage, and all that a subagent does or asks.
type openCodeWatch struct {
	answer func(question string, decision agent.Decision)

	// turn is what the other fields are about.
	turn *turn
	busy bool
	// overflowed is set once the context was too long, and calls counts the
	// model calls that got through since.
	overflowed bool
	calls      int
	// cuts counts each session's responses in a row that ended early.
	cuts map[sdk.SessionId]int
	// questions are each subagent's open ones. Only the first is at the gate, since
	// a denial withdraws the others, for one of which a person might be awaited.
	questions map[sdk.SessionId][]openCodeEvent
}

func (w *openCodeWatch) event(translator *translator, event openCodeEvent) []agent.Event {
	t, p := translator.turn, event.Properties
	if t == nil {
		// Compacting costs, too.
		return spent(p.Part.usage())
	}
	if w.turn != t {
		*w = openCodeWatch{answer: w.answer, turn: t, cuts: map[sdk.SessionId]int{}, questions: map[sdk.SessionId][]openCodeEvent{}}
	}
	own := cmp.Or(p.SessionID, p.Part.SessionID) == translator.session
	switch {
	case event.Type == "message.updated" && p.Info.Agent == "compaction":
		t.watchedSummary = p.Info.ID
	case event.Type == "message.part.updated":
		return w.part(t, p.Part, own)
	case event.Type == "session.status" && p.Status.Type == "retry":
		return openCodeRetry(t, p.Status.Message, p.Status.Attempt, time.UnixMilli(int64(p.Status.Next)))
	case event.Type == "session.status" && own:
		// An idle that no busy came before is the last turn's.
		t.watchedToEnd = t.watchedToEnd || p.Status.Type == "idle" && w.busy
		w.busy = p.Status.Type == "busy" || w.busy
	case event.Type == "session.error" && own && p.Error.Name == openCodeOverflow:
		return w.overflow(t, p.Error.Data.Message)
	case event.Type == "session.error" && own:
		seconds, _ := strconv.ParseUint(p.Error.Data.ResponseHeaders["retry-after"], 10, 31)
		t.watchedError = recovery.Report{Status: p.Error.Data.StatusCode, RetryAfter: time.Duration(seconds) * time.Second}
	case event.Type == "permission.asked" && !own:
		if w.questions[p.SessionID] = append(w.questions[p.SessionID], event); len(w.questions[p.SessionID]) == 1 {
			return w.ask(translator, event)
		}
	case event.Type == "permission.replied" && !own:
		return w.replied(translator, event)
	}
	return nil
}

func (w *openCodeWatch) ask(translator *translator, question openCodeEvent) []agent.Event {
	p, answer := question.Properties, w.answer
	call := openCodeCall(cmp.Or(p.Tool.CallID, sdk.ToolCallId(p.ID)), p.Permission, p.Metadata)
	call.Title = sdk.PatchSet(strings.Join(append([]string{p.Permission}, p.Patterns...), " "))
	return translator.ask(sdk.RequestPermissionRequest{SessionId: p.SessionID, ToolCall: call}, func(d agent.Decision) { answer(p.ID, d) })
}

// replied brings a subagent's next question to the gate.
func (w *openCodeWatch) replied(translator *translator, reply openCodeEvent) []agent.Event {
	p := reply.Properties
	open := w.questions[p.SessionID]
	i := slices.IndexFunc(open, func(question openCodeEvent) bool { return question.Properties.ID == p.RequestID })
	switch {
	case i < 0:
	case p.Reply == "reject":
		delete(w.questions, p.SessionID)
	default:
		open = slices.Delete(open, i, i+1)
		if w.questions[p.SessionID] = open; i == 0 && len(open) > 0 {
			return w.ask(translator, open[0])
		}
	}
	return nil
}

func (w *openCodeWatch) part(t *turn, part openCodePart, own bool) []agent.Event {
	if part.Type == "tool" && part.State.Status == "completed" {
		// Some providers give no reason for a sound response. Work is progress anyway.
		delete(w.cuts, part.SessionID)
		t.retries.progress()
	}
	switch {
	case part.Type == "step-finish":
		if own {
			w.calls++
		}
		return append(t.output(spent(part.usage())...), w.callEnded(t, part)...)
	case part.Type == "text" && own && part.Time.End != 0 && !part.Synthetic && part.MessageID != t.watchedSummary:
		// Over ACP, the attempts at one text run together.
		t.watchedAnswer.endBlock()
		t.watchedAnswer.write(part.Text)
	case part.Type == "tool" && !own && part.State.Status != "pending":
		update := openCodeCall(part.CallID, part.Tool, part.State.Input)
		if status, over := map[string]sdk.ToolCallStatus{"completed": sdk.ToolCallStatusCompleted, "error": sdk.ToolCallStatusFailed}[part.State.Status]; over {
			update.Status = sdk.PatchSet(status)
			update.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(cmp.Or(part.State.Error, part.State.Output)))})
		}
		return t.output(t.advance(update, cmp.Or(part.SessionID, "unnamed"))...)
	}
	return nil
}

func (w *openCodeWatch) callEnded(t *turn, part openCodePart) []agent.Event {
	if part.Reason != "unknown" && part.Reason != "other" {
		delete(w.cuts, part.SessionID)
		t.retries.progress()
		return nil
	}
	cause := recovery.Report{Class: drover.FailureTransient, Text: streamCut}
	if w.cuts[part.SessionID]++; w.cuts[part.SessionID] >= maxCuts {
		t.giveUp(cause)
		return nil
	}
	return t.retrying(cause, 0)
}

// overflow allows a compaction, which is one call, unless the last did not help.
// OpenCode itself would compact for ever.
func (w *openCodeWatch) overflow(t *turn, message string) []agent.Event {
	if w.overflowed && w.calls <= 1 {
		t.giveUp(recovery.Report{Class: drover.FailureContext, Text: text.Head(message, maxErrorText)})
		return t.output()
	}
	w.overflowed, w.calls = true, 0
	return t.output(agent.Notice{Text: "compacting the context"})
}

func openCodeRetry(t *turn, message string, attempt int, next time.Time) []agent.Event {
	wait := max(0, next.Sub(t.now()))
	cause := recovery.Report{Class: drover.FailureTransient, Text: text.Head(message, maxErrorText)}
	// Its own backoff is at most 2.5 s, doubled each time. A longer wait is the
	// provider's, and is also the reset if the text names a limit.
	if wait > 1250*time.Millisecond<<min(max(attempt, 1), 16) {
		cause.RetryAfter, cause.Windows = wait, []recovery.Window{{ResetsAt: next}}
	}
	return t.retrying(cause, wait)
}
