package acp

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/text"
)

const (
	openCodeOverflow = "ContextOverflowError"
	// maxCuts bounds the responses in a row that may end early. OpenCode follows
	// each with a new request at once, and without limit.
	maxCuts = 3
)

type openCodeEvent struct {
	Type       string
	Properties struct {
		SessionID sdk.SessionId
		Part      openCodePart
		// Info is a message.
		Info   struct{ ID, Agent string }
		Status struct {
			Type, Message string
			Attempt       int
			// Next is the time of the next attempt, in Unix milliseconds.
			Next float64
		}
		Error struct {
			Name string
			Data struct {
				Message         string
				StatusCode      int
				ResponseHeaders map[string]string
			}
		}

		// These are a question's.
		ID, Permission string
		Patterns       []string
		Metadata       json.RawMessage
		Tool           struct{ CallID sdk.ToolCallId }
	}
}

// An openCodePart is a text, a tool call or the end of a model call.
type openCodePart struct {
	Type      string
	SessionID sdk.SessionId
	MessageID string

	Text      string
	Synthetic bool
	Time      struct{ End float64 }

	CallID sdk.ToolCallId
	Tool   string
	State  struct {
		Status, Output, Error string
		Input                 json.RawMessage
	}

	Reason string
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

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
}

func (w *openCodeWatch) event(translator *translator, event openCodeEvent) []agent.Event {
	t, p := translator.turn, event.Properties
	if t == nil {
		// Compacting costs, too.
		return spent(p.Part.usage())
	}
	if w.turn != t {
		*w = openCodeWatch{answer: w.answer, turn: t, cuts: map[sdk.SessionId]int{}}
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
		if p.Status.Type == "idle" && w.busy && !isClosed(t.watchedToEnd) {
			close(t.watchedToEnd)
		}
		w.busy = p.Status.Type == "busy" || w.busy
	case event.Type == "session.error" && own && p.Error.Name == openCodeOverflow:
		return w.overflow(t, p.Error.Data.Message)
	case event.Type == "session.error" && own:
		seconds, _ := strconv.ParseUint(p.Error.Data.ResponseHeaders["retry-after"], 10, 31)
		t.watchedError = recovery.Report{Status: p.Error.Data.StatusCode, RetryAfter: time.Duration(seconds) * time.Second}
	case event.Type == "permission.asked" && !own:
		call := openCodeCall(cmp.Or(p.Tool.CallID, sdk.ToolCallId(p.ID)), p.Permission, p.Metadata)
		call.Title = sdk.PatchSet(strings.Join(append([]string{p.Permission}, p.Patterns...), " "))
		answer := w.answer
		return translator.ask(sdk.RequestPermissionRequest{SessionId: p.SessionID, ToolCall: call}, func(d agent.Decision) { answer(p.ID, d) })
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
		news := openCodeCall(part.CallID, part.Tool, part.State.Input)
		if status, over := map[string]sdk.ToolCallStatus{"completed": sdk.ToolCallStatusCompleted, "error": sdk.ToolCallStatusFailed}[part.State.Status]; over {
			news.Status = sdk.PatchSet(status)
			news.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(cmp.Or(part.State.Error, part.State.Output)))})
		}
		tool, events := t.startTool(news, false)
		return t.output(append(events, tool.settle(news)...)...)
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

func (p openCodePart) usage() (tokens, microUSD int64) {
	if p.Type != "step-finish" {
		return 0, 0
	}
	used := p.Tokens
	return used.Input + used.Output + used.Reasoning + used.Cache.Read + used.Cache.Write, int64(math.Round(min(p.Cost, maxDollars) * 1e6))
}

func openCodeCall(id sdk.ToolCallId, tool string, input json.RawMessage) sdk.ToolCallUpdate {
	call := sdk.ToolCallUpdate{ToolCallId: id, Name: sdk.PatchSet(tool), RawInput: sdk.PatchSet(input)}
	switch tool {
	case "bash":
		call.Kind = sdk.PatchSet(sdk.ToolKindExecute)
	case "read":
		call.Kind = sdk.PatchSet(sdk.ToolKindRead)
	case "edit", "write", "apply_patch":
		call.Kind = sdk.PatchSet(sdk.ToolKindEdit)
	case "grep", "glob":
		call.Kind = sdk.PatchSet(sdk.ToolKindSearch)
	case "webfetch", "websearch":
		call.Kind = sdk.PatchSet(sdk.ToolKindFetch)
	}
	return call
}
