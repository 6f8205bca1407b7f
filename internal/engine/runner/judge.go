package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	toolOutputBytes = 2 << 10
	diffBytes       = 16 << 10
	// askBytes is how much of a call a person is shown.
	askBytes = 16 << 10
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
	if asks.Question || asks.Verdict.Action == drover.ActionAsk {
		whole := r.masker.Replace(cmp.Or(event.Question, showCall(event.Full), event.Call.Summary))
		if asks.Detail = text.Head(whole, askBytes); asks.Detail != whole {
			asks.Detail += fmt.Sprintf("\n(Only the start of %d bytes is shown.)", len(whole))
		}
	}
	r.tell(asks)
}

func showCall(call tool.Call) string {
	lines := append([]string{call.Command}, call.Paths...)
	if call.Input != "{}" {
		lines = append(lines, call.Input)
	}
	if call.Command != "" && call.Dir != "" {
		lines = append(lines, "# in "+call.Dir)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (r *Runner) toolEnded(event agent.ToolEnded) {
	ended := session.ToolEnded{Judged: describeCall(event.Call, event.Full), Output: text.Head(event.Output, toolOutputBytes)}
	if !event.Call.Failed {
		ended.Diff = text.Head(event.Diff, diffBytes)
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
