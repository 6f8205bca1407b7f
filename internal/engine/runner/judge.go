package runner

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	toolOutputBytes = 2 << 10
	diffBytes       = 16 << 10
	// askBytes is the largest call that a person is asked about. They are never shown only part of one.
	askBytes = 1 << 20
)

func describeCall(short drover.ToolCall, full tool.Call) session.Judged {
	return session.Judged{Call: short, Digest: full.Digest(), Thread: full.Thread, Step: loop.Called(full)}
}

// judge applies the policy as the config has it now.
func (r *Runner) judge(call tool.Call) policy.Verdict {
	chosen, err := r.host.Config().Policies.Get(r.turn.policy)
	if err != nil {
		return policy.Verdict{
			Action: drover.ActionDeny, Rule: "unknown policy", Unsure: true,
			Reason: fmt.Sprintf("The policy %q is no longer in drover's config, so no tool may run. Stop, and say so.", r.turn.policy),
		}
	}
	verdict := r.gate.Decide(chosen, call)
	verdict.Reason = r.masker.Replace(verdict.Reason)
	return verdict
}

func (r *Runner) toolAsks(event agent.ToolAsks) {
	asks := session.ToolAsks{Ticket: r.turn.hold(event), Judged: describeCall(event.Call, event.Full), Question: event.Question != ""}
	asks.Verdict = r.judge(event.Full)
	if asks.Question {
		asks.Detail = text.Head(r.masker.Replace(event.Question), askBytes)
	} else if asks.Verdict.Action == drover.ActionAsk {
		shown, whole := showCall(event.Full)
		asks.Detail, asks.ReasonUnheard = r.masker.Replace(cmp.Or(shown, event.Call.Summary)), !r.hearsReasons
		if !whole || len(shown) > askBytes {
			asks.Detail, asks.Verdict.Action = "", drover.ActionDeny
			asks.Verdict.Reason = fmt.Sprintf("This call needs a person's approval, and is too large to show to them. Split it into calls of under %d KiB.", askBytes>>11)
		}
	}
	r.tell(asks)
}

func (r *Runner) toolEnded(event agent.ToolEnded) {
	ended := session.ToolEnded{Judged: describeCall(event.Call, event.Full), Output: text.Head(event.Output, toolOutputBytes)}
	if !event.Call.Failed {
		ended.Diff = text.Head(event.Diff, diffBytes)
	}
	if known.Plans(event.Full.Name) {
		r.tell(session.Planned{Text: r.masker.Replace(event.Full.Input)})
	}
	ended.Step = ended.Step.Returned(event.Output, event.Call.Failed)
	passage, asked := r.turn.leave(event.Call.ID)
	if !asked {
		ended.Verdict = r.judge(event.Full)
	}
	ended.Ticket, ended.Denied, ended.Looping = passage.ticket, passage.denied, passage.looping
	r.tell(ended)
	r.hintAt(event.Output)
}
