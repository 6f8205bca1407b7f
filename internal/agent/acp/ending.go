package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	codeAuthRequired  = -32000
	codeInvalidParams = -32602

	maxErrorText = 16 << 10
	// maxTokens keeps an absurd figure from overflowing a sum.
	maxTokens = 1 << 40
)

// An outcome is the result of session/prompt. It is read more leniently than
// the SDK's type, since odd usage must not hide how the turn ended.
type outcome struct {
	StopReason sdk.StopReason `json:"stopReason"`
	// Usage is the turn's. The schema's unstable fields say "across session", but the
	// type says "for a prompt turn", and that is how the widely used agents count.
	Usage struct {
		Total   int64 `json:"totalTokens"`
		Input   int64 `json:"inputTokens"`
		Output  int64 `json:"outputTokens"`
		Thought int64 `json:"thoughtTokens"`
	} `json:"usage"`
}

func readOutcome(r reply) outcome {
	var o outcome
	_ = json.Unmarshal(r.result, &o)
	return o
}

func (o outcome) spent() []agent.Event {
	return spent(agent.Spent{Tokens: cmp.Or(o.Usage.Total, o.Usage.Input+o.Usage.Output)})
}

func spent(s agent.Spent) []agent.Event {
	if min(s.Tokens, s.Cached, s.Output, s.CostMicroUSD) < 0 || s.Tokens > maxTokens || s == (agent.Spent{}) {
		return nil
	}
	return []agent.Event{s}
}

// compacted takes in the reply to the compact command.
func (t *translator) compacted(r reply) []agent.Event {
	if t.watched {
		return nil
	}
	return readOutcome(r).spent()
}

// end takes in the reply to the turn's prompt.
func (t *translator) end(r reply) []agent.Event {
	turn := t.turn
	if turn == nil {
		return nil
	}
	if r.err != nil && r.err.Code == codeInvalidParams && !turn.received {
		return t.abandon(drover.RejectedProviderRejected, errorText(r.err))
	}
	t.turn, t.lastTools = nil, turn.tools

	outcome := readOutcome(r)
	ended := turn.ending(outcome.StopReason, r.err)
	if turn.givenUp != nil {
		ended.Kind = recovery.Errored
	}
	t.dialect.conclude(turn, r, &ended)
	switch {
	case turn.interrupted:
		ended.Kind, ended.Report = recovery.Interrupted, recovery.Report{}
	case turn.givenUp != nil:
		ended.Report = *turn.givenUp
	case r.err != nil:
		ended.Report.Status = cmp.Or(ended.Report.Status, turn.watchedError.Status)
		ended.Report.RetryAfter = cmp.Or(ended.Report.RetryAfter, turn.watchedError.RetryAfter)
	}
	ended.Unfit = turn.unfit
	switch {
	case t.watched:
		return turn.output(ended)
	case turn.metered:
		// Thoughts leave the context, and so were not counted call by call.
		return turn.output(append(spent(agent.Spent{Tokens: outcome.Usage.Thought}), ended)...)
	default:
		return turn.output(append(outcome.spent(), ended)...)
	}
}

func (t *turn) ending(reason sdk.StopReason, failure *sdk.RequestError) agent.TurnEnded {
	ended := agent.TurnEnded{Answer: cmp.Or(t.watchedAnswer.String(), t.answer.String())}
	if failure != nil {
		ended.Kind, ended.Report = recovery.Errored, report(failure)
		return ended
	}
	switch reason {
	case sdk.StopReasonEndTurn:
		ended.Kind = recovery.Answered
		if ended.Answer == "" && len(t.tools) == 0 && !t.isCommand {
			ended.Kind = recovery.Silent
		}
	case sdk.StopReasonRefusal:
		ended.Kind = recovery.Refused
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		ended.Kind = recovery.Truncated
	case sdk.StopReasonCancelled:
		ended.Kind = recovery.Interrupted
	default:
		ended.Kind = recovery.Errored
		ended.Report.Text = fmt.Sprintf("the agent ended its turn with the unknown stop reason %q", agent.Detail(string(reason)))
	}
	return ended
}

func report(failure *sdk.RequestError) recovery.Report {
	r := recovery.Report{Text: errorText(failure), Status: httpStatus(failure)}
	// JSON-RPC leaves this code to any server error, so a status outranks it.
	if failure.Code == codeAuthRequired && r.Status == 0 {
		r.Class = drover.FailureAuth
	}
	return r
}

// httpStatus is the code itself for some agents. Others put one in the data.
func httpStatus(failure *sdk.RequestError) int {
	type fields struct {
		Status     int `json:"status"`
		StatusCode int `json:"statusCode"`
		HTTPStatus int `json:"httpStatus"`
		Code       int `json:"code"`
	}
	var data struct {
		fields
		Error fields `json:"error"`
	}
	// ACP gives the data no shape. Whatever does not fit stays zero.
	_ = json.Unmarshal(failure.Data, &data)
	for _, f := range []fields{{Code: failure.Code}, data.fields, data.Error} {
		for _, status := range []int{f.Status, f.StatusCode, f.HTTPStatus, f.Code} {
			if status >= 400 && status <= 599 {
				return status
			}
		}
	}
	return 0
}

func errorText(failure *sdk.RequestError) string {
	var data struct {
		Details string `json:"details"`
	}
	_ = json.Unmarshal(failure.Data, &data)
	message := cmp.Or(failure.Message, fmt.Sprintf("error %d", failure.Code))
	if more := cmp.Or(data.Details, rawText(failure.Data)); more != "{}" && !strings.Contains(message, more) {
		message += ": " + more
	}
	return text.Head(message, maxErrorText)
}
