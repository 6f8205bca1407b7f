package claude

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// trouble is what the main loop's error channel has said in a turn.
type trouble struct {
	// category and text are of the API error that the model has not got past.
	category, text string
	retryAfter     time.Duration
	limits         limits
	// failedCommand is the output of a slash command that failed.
	failedCommand string
}

// read takes a message that the CLI wrote in the model's place.
func (t *trouble) read(f *frame, model string) {
	switch {
	case f.IsAPIError:
		t.category, t.text = f.Error, f.Message.Content.text()
		// The CLI sends an event only when the limits change, so a second
		// rejection has them here alone.
		t.limits.read(f.ErrorParams.RateLimit, model)
	case f.CommandOutcome.Kind == "failed":
		t.failedCommand = f.Message.Content.text()
	}
}

func (t *trouble) recovered() { t.category, t.text, t.retryAfter = "", "", 0 }

// failed looks at three fields, since an API error has the subtype success.
func (f *frame) failed() bool {
	return f.IsError || f.Subtype != "success" || f.TerminalReason == "api_error"
}

// local reports whether a result came about without the model.
func (f *frame) local() bool { return f.ModelTurns != nil && *f.ModelTurns == 0 }

// conclude reads a result of the turn in flight.
func (t *translator) conclude(f *frame) agent.TurnEnded {
	turn := t.turn
	ended := agent.TurnEnded{Answer: turn.speech.answer(f)}
	switch {
	case strings.HasPrefix(f.TerminalReason, "aborted"):
		ended.Kind = recovery.Interrupted
	case f.StopReason == "refusal":
		ended.Kind, ended.Report.Text = recovery.Refused, turn.trouble.text
	case f.APIError == "max_output_tokens" || f.StopReason == "max_tokens":
		ended.Kind = recovery.Truncated
	case f.Subtype == outOfStructuredRetries:
		// The API did not fail, so a continue would not help.
		ended.Kind, ended.Answer = recovery.Answered, noStructuredAnswer
	case f.failed():
		ended.Kind, ended.Report = recovery.Errored, turn.trouble.report(f, turn.speech.last)
	case f.local() && f.Result != "" && f.Result == turn.trouble.failedCommand:
		ended.Kind, ended.Report = recovery.Errored, recovery.Report{Class: drover.FailureInvalid, Text: f.Result}
	case f.LocalCommand != "" && f.local():
		// The result is the one copy of the command's output that a compaction
		// does not play again.
		t.sayBlock(&turn.speech, f.Result)
		ended.Kind, ended.Answer = recovery.Answered, f.Result
	case turn.speech.spoke || turn.usedTool:
		ended.Kind = recovery.Answered
	default:
		ended.Kind = recovery.Silent
	}
	return ended
}

// report reads a failed result, whose own text may be the model's last prose.
func (t *trouble) report(f *frame, prose string) recovery.Report {
	said := strings.Join(f.Errors, "\n")
	if f.Result != prose && f.TerminalReason != "completed" {
		said = cmp.Or(said, f.Result)
	}
	report := recovery.Report{
		Class:             classOf(f, t.category),
		Status:            f.APIErrorStatus,
		Text:              cmp.Or(t.text, said, "Claude Code ended the turn with an error that it did not name"),
		Windows:           t.limits.windows,
		WindowsUnreadable: t.limits.unreadable,
	}
	if report.Status == http.StatusTooManyRequests {
		report.RetryAfter = t.retryAfter
	}
	return report
}

// classOf goes from the most exact field to the least.
func classOf(f *frame, category string) drover.FailureClass {
	for _, code := range []string{f.APIError, f.TerminalReason, category, f.APIErrorType} {
		switch code {
		case "usage_limit_reached":
			return drover.FailureUsageLimit
		case "prompt_too_long", "blocking_limit":
			return drover.FailureContext
		case "no_credential", "authentication_failed":
			return drover.FailureAuth
		case "billing_error":
			return drover.FailureBilling
		// A limit that the user set on the CLI is no reason to continue.
		case "invalid_request", "model_not_found", "max_turns", "budget_exhausted":
			return drover.FailureInvalid
		case "connection_failed", "request_timeout", "rate_limit", "overloaded", "server_error":
			return drover.FailureTransient
		}
	}
	return ""
}
