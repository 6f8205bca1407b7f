package session_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
)

// judged is a command as a runner would report it. "@name ls" is a subagent's.
func judged(action drover.Action, command string) session.Judged {
	call := tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command}
	if strings.HasPrefix(command, "@") {
		call.Thread, call.Command, _ = strings.Cut(command, " ")
	}
	return session.Judged{
		Call: drover.ToolCall{ID: command, Name: call.Name, Kind: call.Kind, Summary: call.Command}, Digest: call.Digest(),
		Thread: call.Thread, Step: loop.Called(call), Verdict: policy.Verdict{Action: action, Rule: "r", Reason: "Not that."},
	}
}

// guardInputs are the transcripts' words for calls, spending and answers.
func (h *harness) guardInputs(t *testing.T, verb, rest string) ([]session.Input, bool) {
	first, more, _ := strings.Cut(rest, " ")
	switch verb {
	case "call", "question": // call ACTION COMMAND
		h.tickets++
		h.lastCall = judged(drover.Action(first), more)
		asks := session.ToolAsks{Ticket: h.tickets, Judged: h.lastCall, Detail: more, Question: verb == "question"}
		return []session.Input{session.ToolStarted{Call: asks.Call}, asks}, true
	case "result", "given-up":
		ended := session.ToolEnded{Judged: h.lastCall, Looping: h.lastAnswer.Looping}
		ended.Verdict, ended.Step = policy.Verdict{}, ended.Step.Returned(rest, false)
		if verb == "given-up" {
			ended.Ticket = h.tickets
		}
		return []session.Input{ended}, true
	case "unasked": // unasked ACTION COMMAND
		ended := session.ToolEnded{Judged: judged(drover.Action(first), more)}
		ended.Step = ended.Step.Returned("the same", false)
		return []session.Input{session.ToolStarted{Call: ended.Call}, ended}, true
	case "spend":
		amounts := parseBudget(rest)
		return []session.Input{session.Spent{Spend: budget.Spend{
			Usage: drover.Usage{Tokens: amounts.Tokens, CostMicroUSD: amounts.CostMicroUSD, ToolCalls: amounts.ToolCalls}, WorkMs: amounts.WorkMs,
		}}}, true
	case "approve", "deny":
		return []session.Input{session.Answer{ID: drover.ApprovalID(first), Approve: verb == "approve", Note: more}}, true
	case "revoke":
		return []session.Input{session.TokenRevoked{ID: drover.TokenID(rest)}}, true
	case "plan": // plan PERCENT [overage]
		percent, err := strconv.ParseFloat(first, 64)
		if err != nil {
			t.Fatal(err)
		}
		window := recovery.Window{Name: "5h", Used: percent / 100, ResetsAt: h.world.Now.Add(2 * time.Hour)}
		return []session.Input{session.PlanUsage{Windows: []recovery.Window{window}, Overage: more == "overage"}}, true
	case "session-budget":
		h.world.Guards.SessionBudget = parseBudget(rest)
	case "day-budget":
		h.world.Guards.DayBudget = parseBudget(rest)
	case "others-spend":
		h.world.Totals = h.world.Totals.Plus(budget.Spend{Usage: drover.Usage{CostMicroUSD: parseBudget(rest).CostMicroUSD}})
	case "midnight":
		h.world.Today = budget.Spend{}
	case "terms":
		h.world.Guards.Terms.Reserve, _ = strconv.Atoi(first)
		h.world.Guards.Terms.Overage = more == "overage"
	case "loop-breaker":
		h.world.Guards.LoopBreaker = rest == "on"
	default:
		return nil, false
	}
	return nil, true
}

// parseBudget reads "tokens:5,cost:2,tools:3,time:60,bash:1", in dollars and seconds.
func parseBudget(words string) (b drover.Budget) {
	for pair := range strings.SplitSeq(words, ",") {
		name, number, _ := strings.Cut(pair, ":")
		switch n, _ := strconv.ParseInt(number, 10, 64); name {
		case "":
		case "tokens":
			b.Tokens = n
		case "cost":
			b.CostMicroUSD = n * 1e6
		case "tools":
			b.ToolCalls = n
		case "time":
			if b.WorkMs = n * 1e3; number == budget.None {
				b.WorkMs = drover.NoLimit
			}
		default:
			b.PerTool = map[string]int64{name: n}
		}
	}
	return b
}

func (h *harness) planResume(raise drover.Raise) (session.Resume, error) {
	return h.state.PlanResume(raise, new(h.messages[h.state.LastHalt().By]), h.world)
}

// raise plays `drover resume` with "[session|batch] BUDGET".
func (h *harness) raise(rest string) []string {
	raise := drover.Raise{Budget: parseBudget(rest)}
	if limits, forSession := strings.CutPrefix(rest, "session "); forSession {
		raise = drover.Raise{SessionBudget: parseBudget(limits)}
	} else if limits, forBatch := strings.CutPrefix(rest, "batch "); forBatch {
		raise = drover.Raise{BatchBudget: parseBudget(limits)}
	}
	plan, err := h.planResume(raise)
	if err != nil {
		return []string{"refused: " + err.Error()}
	}
	return h.describeStep(plan)
}

func describeGuardEvent(e drover.Event) string {
	switch e.Type {
	case drover.EventDecision:
		return fmt.Sprintf("gate: %s by %s", e.Action, cmp.Or(e.Rule, "nothing"))
	case drover.EventApproval:
		return join("approval", string(e.Approval.ID), string(e.Approval.State))
	default:
		return ""
	}
}

// describeWords says what a continue tells the agent beyond the usual.
func describeWords(words string) string {
	words = strings.TrimSuffix(strings.TrimPrefix(words, recovery.ContinuePrompt), recovery.CarriedPromptHeading)
	words = strings.Join(strings.Fields(words), " ")
	if before, _, fenced := strings.Cut(words, " <data-"); fenced {
		base := regexp.MustCompile(`It (passes|also fails) on .*?\. `).FindString(words)
		words = before + " … " + base + words[max(strings.LastIndex(words, "This is"), strings.LastIndex(words, "Leave nothing")):]
	}
	return when(words != "", "saying: "+words)
}
