package codex

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

type turnError struct {
	Message, AdditionalDetails string
	Info                       errorInfo `json:"codexErrorInfo"`
}

// cause is the text of an error that will be retried, whose message only counts the tries.
func (e turnError) cause() string { return cmp.Or(e.AdditionalDetails, e.Message) }

// errorInfo is a code, or an object whose one key is the code.
type errorInfo struct {
	code   string
	status int
}

// UnmarshalJSON never fails, since a form that it does not know is no reason to
// lose the end of a turn.
func (i *errorInfo) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &i.code) == nil {
		return nil
	}
	var object map[string]struct{ HTTPStatusCode int }
	if json.Unmarshal(data, &object) == nil && len(object) == 1 {
		for code, detail := range object {
			i.code, i.status = code, detail.HTTPStatusCode
		}
	}
	return nil
}

func (i errorInfo) class() drover.FailureClass {
	switch i.code {
	case "usageLimitExceeded":
		return drover.FailureUsageLimit
	case "contextWindowExceeded":
		return drover.FailureContext
	case "unauthorized":
		return drover.FailureAuth
	case "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return drover.FailureBilling
	case "badRequest", "modelNotFound", "sessionBudgetExceeded", "tooManyDenials", "inferenceHookDenied":
		return drover.FailureInvalid
	case "rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return drover.FailureTransient
	case "httpConnectionFailed", "responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts":
		if i.status == 0 {
			return drover.FailureTransient
		}
	}
	return ""
}

// kind tells the endings that Codex reports as errors from real ones.
func (e turnError) kind() recovery.EndKind {
	says := func(phrase string) bool { return strings.Contains(e.Message, phrase) }
	switch {
	case e.Info.code == "cyberPolicy", e.Info.code == "bioPolicy", e.Info.code == "misalignmentPolicyViolation",
		says("reason: content_filter"), says("violating our usage policy"):
		return recovery.Refused
	case says("reason: max_output_tokens"):
		return recovery.Truncated
	default:
		return recovery.Errored
	}
}

// isRejectedRequest recognises an HTTP 400, for which Codex gives no code and no
// status, only the response's body.
func (e turnError) isRejectedRequest() bool {
	var body struct{ Error, Detail json.RawMessage }
	return e.Info.code == "other" && json.Unmarshal([]byte(e.Message), &body) == nil && (body.Error != nil || body.Detail != nil)
}

func (t *turn) conclude(end status, failure turnError) agent.TurnEnded {
	ended := agent.TurnEnded{Kind: recovery.Answered, Answer: t.speech.last}
	switch {
	case end == statusCompleted:
		if ended.Answer == "" && !t.usedTool {
			ended.Kind = recovery.Silent
		}
		return ended
	case end == statusInterrupted && t.gaveUp && !t.interrupted:
		failure = turnError{Message: t.retrying.cause(), Info: t.retrying.Info}
	case end == statusInterrupted:
		ended.Kind = recovery.Interrupted
		return ended
	}
	if ended.Kind = failure.kind(); ended.Kind != recovery.Truncated {
		ended.Report = t.report(failure)
	}
	return ended
}

func (t *turn) report(failure turnError) recovery.Report {
	report := recovery.Report{
		Class:  failure.Info.class(),
		Status: failure.Info.status,
		Text:   joinNonEmpty("\n", failure.Message, failure.AdditionalDetails),
	}
	if failure.isRejectedRequest() {
		report.Class, report.Status = drover.FailureInvalid, http.StatusBadRequest
	}
	// An account with credits works on past a spent window, which is then not
	// the cause of other errors.
	if report.Class == drover.FailureUsageLimit {
		report.Windows, report.WindowsUnreadable = t.limits.spent(), t.limits.unreadable
	}
	return report
}
