package acp

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

func geminiTraits() agent.Traits {
	return agent.Traits{
		TestedVersion: "0.72.0", LiveTokens: true, Footprint: geminiFootprint,
		Ungated: "what your own policies and settings allow, its two subagents that only read, and your own hooks",
		Login: agent.Login{
			DirVariable: "GEMINI_CLI_HOME",
			KeyVariable: "GEMINI_API_KEY",
			Overrides: []string{
				"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN",
				"GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GEMINI_CLI_AUTH_OVERRIDE",
			},
			Files: geminiDotenv,
		},
	}
}

// gemini is the dialect of Gemini CLI, which rolls a turn back, prompt and all,
// if its first model call fails or if a cancel finds it calling the model.
type gemini struct {
	plain
	// turn is what the other fields are about.
	turn *turn
	// worked is set once a model call has led to a tool.
	worked bool
	// lastChance is why the model call is on its final attempt, if it is.
	lastChance *recovery.Report
	// spoke and finished are about the current attempt.
	spoke, finished bool
}

func (g *gemini) follow(t *turn) {
	if g.turn != t {
		*g = gemini{turn: t}
	}
}

// forgot holds for a conversation whose only prompt was rolled back. Gemini says
// the same of one that was deleted.
func (*gemini) forgot(failure *sdk.RequestError) bool {
	said := errorText(failure)
	return strings.Contains(said, "Invalid session identifier \"") || strings.Contains(said, "No previous sessions found")
}

func (g *gemini) update(t *turn, u sdk.SessionUpdate) ([]agent.Event, bool) {
	g.follow(t)
	switch {
	case u.UsageUpdate != nil:
		// The context in use after a call is what that call took.
		g.finished, t.metered = true, true
		return t.output(spent(agent.Spent{Tokens: u.UsageUpdate.Used})...), true
	case u.ToolCall != nil, u.ToolCallUpdate != nil:
		*g = gemini{turn: t, worked: true}
		t.retries.progress()
		if update := u.ToolCallUpdate; update != nil {
			// A call that a policy denies, or that is malformed, shows only by its failure.
			t.tool(sdk.ToolCallUpdate{ToolCallId: update.ToolCallId}, ownThread)
		}
	case u.AgentMessageChunk != nil && strings.HasPrefix(textOf(u.AgentMessageChunk.Content), "[MODE_UPDATE] "):
		return nil, true
	case u.AgentMessageChunk != nil:
		g.spoke = true
	case u.AgentThoughtChunk != nil:
		if retry, ok := readGeminiRetry(textOf(u.AgentThoughtChunk.Content)); ok {
			return g.retrying(t, retry), true
		}
	}
	return nil, false
}

func (g *gemini) retrying(t *turn, retry geminiRetry) []agent.Event {
	*g = gemini{turn: t, worked: g.worked}
	if retry.last {
		g.lastChance = &retry.cause
	}
	t.answer.dropBlock()
	events := t.retrying(retry.cause, retry.wait)
	// A cancel would erase the record of the tools that ran. An exit keeps it.
	t.unfit = t.givenUp != nil && g.worked
	return events
}

func (g *gemini) conclude(t *turn, r reply, ended *agent.TurnEnded) {
	g.follow(t)
	stop := readOutcome(r).StopReason
	failed := r.err != nil
	switch {
	case failed:
		ended.Report = geminiReport(ended.Report)
	case stop == sdk.StopReasonMaxTokens:
		// It says this when it declines to send a request, never of output.
		failed = true
		ended.Kind = recovery.Errored
		ended.Report = recovery.Report{Class: drover.FailureContext, Text: "the request would overflow the context window"}
	case stop == sdk.StopReasonEndTurn && g.lastChance != nil && (!g.spoke || !g.finished):
		// It claims success when its attempts at a broken response run out.
		failed = true
		ended.Kind, ended.Report = recovery.Errored, *g.lastChance
	}
	if t.givenUp != nil {
		ended.Report = *t.givenUp
	}
	if ended.Kind == recovery.Errored {
		ended.Kind = geminiFailureKind(ended.Report.Text)
	}
	ended.ErasedPrompt = failed && !g.worked || stop == sdk.StopReasonCancelled && !t.interruptedTool
}

// geminiFailureKind reads the names that Gemini gives to a broken response.
func geminiFailureKind(cause string) recovery.EndKind {
	switch cause {
	case "SAFETY_BLOCKED", "RECITATION_BLOCKED", "OTHER_BLOCKED":
		return recovery.Refused
	case "MAX_TOKENS_EXCEEDED":
		return recovery.Truncated
	case "NO_RESPONSE_TEXT", "THINKING_ONLY_RESPONSE":
		return recovery.Silent
	default:
		return recovery.Errored
	}
}

// A geminiRetry is a thought that the CLI writes, and not its model.
type geminiRetry struct {
	cause recovery.Report
	wait  time.Duration
	// last is set if the coming attempt is the final one.
	last bool
}

var geminiRetryForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\[Retry (\d{1,4})/(\d{1,4})\] (.*)\. Retrying in (\d{1,9})s\.\.\.$`)
})

func readGeminiRetry(thought string) (geminiRetry, bool) {
	match := geminiRetryForm().FindStringSubmatch(thought)
	if match == nil {
		return geminiRetry{}, false
	}
	number := func(group int) int {
		n, _ := strconv.Atoi(match[group]) // The form allows only a few digits.
		return n
	}
	cause := geminiReport(recovery.Report{Class: drover.FailureTransient, Text: text.Head(match[3], maxErrorText)})
	if cause.Text == "NO_FINISH_REASON" {
		cause.Text = streamCut
	}
	return geminiRetry{cause: cause, wait: time.Duration(number(4)) * time.Second, last: number(1)+1 >= number(2)}, true
}

// geminiReport unpacks the API's error body, which the CLI often passes on whole.
func geminiReport(report recovery.Report) recovery.Report {
	var body struct {
		Error struct {
			Code    int
			Message string
			Details []struct{ RetryDelay string }
		}
	}
	if json.Unmarshal([]byte(report.Text), &body) != nil || body.Error.Message == "" {
		return report
	}
	report.Status, report.Text = body.Error.Code, body.Error.Message
	for _, detail := range body.Error.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			report.RetryAfter = delay
		}
	}
	return report
}
