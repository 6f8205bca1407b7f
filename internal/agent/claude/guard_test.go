package claude

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	cancelHook  = `{"type":"control_cancel_request","request_id":"h"}`
	streamEnds  = `{"type":"stream_event","event":{"type":"message_stop"}}`
	betweenHook = `{"type":"control_request","request_id":"b","request":{"subtype":"hook_callback","callback_id":"checkpoint"}}`
	probeFails  = `{"type":"control_response","response":{"subtype":"error","request_id":"PROBE"}}`

	goOn = `> b {"continue":true}`
)

// reads answers a probe.
func reads(input, output, microUSD int) string {
	return fmt.Sprintf(`{"type":"control_response","response":{"request_id":"PROBE","response":{"session":{"model_usage":`+
		`{"a":{"inputTokens":%d,"outputTokens":%d,"costUSD":%de-6}}}}}}`, input, output, microUSD)
}

func settles(result string, input, output, microUSD int) string {
	return with(result, fmt.Sprintf(`"model_usage_since_last_result":{"a":{"inputTokens":%d,"outputTokens":%d,"costUSD":%de-6}}`, input, output, microUSD))
}

func subagentAsks() string {
	return strings.Replace(hookAsks, `"tool_name"`, `"agent_id":"a","tool_name"`, 1)
}

func waitingScenes() []scene {
	asked := func(more ...string) []string {
		return append(list(`started t execute "ls -l" subagent=true`, "asks t"), more...)
	}
	const failed = `ended t "" failed=true`
	return []scene{
		{
			"a rewritten call is asked again",
			list(hookAsks, allow, strings.Replace(mayUse, "ls -l", "rm x", 1), deny),
			list(startedLs, "asks t", hookPassed, "asks t", `> p {"behavior":"deny","message":"no"}`),
		},
		{"a late answer allows nothing", list(hookAsks, cancelHook, allow, mayUse), list(startedLs, "asks t", "asks t")},
		{"nor one after an interrupt", list(hookAsks, interrupt, allow, mayUse), list(startedLs, "asks t", "> interrupt", "asks t")},
		{"an ask outlasts a lull", list(subagentAsks(), success, idle, expire, allow), asked(hookPassed, failed, "answered")},
		{"an ask outlasts the grace", list(oneCommand, subagentAsks(), success, idle, expire), asked()},
		{"an ask outlasts an error", list(oneAgent, subagentAsks(), apiFailure, expire, allow), asked(hookPassed, failed, "errored unfit")},
		{"a halt that crosses the answer", list(oneAgent, subagentAsks(), interrupt, cancelHook, noTasks, success, idle), asked("> interrupt", failed, "interrupted")},
		{"an exit under an ask", list(subagentAsks(), success, idle, exit), asked()},
		{"a halt under an ask", list(subagentAsks(), success, interrupt, allow), asked("> interrupt", failed, "interrupted unfit")},
	}
}

func spendingScenes() []scene {
	const held, window = "timer 1s", "timer 200ms"
	before, after := reads(500, 50, 900), reads(510, 57, 940)
	subagentCall := fromSubagent(`{"type":"assistant","message":{"id":"s","usage":{"input_tokens":10,"output_tokens":1}}}`)
	return []scene{
		{
			"cost comes before the ask, and once",
			list(before, opens("a"), hookAsks, streamEnds, after, allow, toolResult, betweenHook, after, settles(success, 10, 7, 41)),
			list(startedLs, held, "spent 17 $40", "asks t", hookPassed, `ended t "out" failed=false`, held, goOn, "spent 0 $1"),
		},
		{
			"a subagent's cost comes before its next call",
			list(before, subagentCall, betweenHook, after, expire),
			list("spent 11 $0", held, "spent 6 $40", window, goOn),
		},
		{
			"a halt stops the next call",
			list(before, oneAgent, success, betweenHook, after, interrupt),
			list(held, "spent 17 $40", window, "> interrupt", `> b {"continue":false}`, "interrupted unfit"),
		},
		{"a reading ahead of its frame", list(before, streamEnds, after, subagentCall), list("spent 17 $40")},
		{"a reading after its result", list(before, streamEnds, settles(success, 10, 7, 40), after), list("spent 17 $40")},
		{
			"a result in the next turn",
			list(before, streamEnds, after, success, idle, deliver, after, settles(woken, 10, 7, 40), echo, streamEnds, reads(511, 57, 942)),
			list("spent 17 $40", "silent", "> hi", "receipt", "spent 1 $2"),
		},
		{
			"totals that start afresh",
			list(before, success, idle, deliver, reads(0, 0, 0), echo, streamEnds, reads(1, 2, 3)),
			list("silent", "> hi", "receipt", "spent 3 $3"),
		},
		{"a long response", list(before, opens("a"), hookAsks, expire), list(startedLs, held, "asks t")},
		{"a failed probe", list(before, hookAsks, probeFails, betweenHook), list(startedLs, held, "asks t", goOn)},
		{"a slow probe is waited for once", list(before, hookAsks, expire, betweenHook, after), list(startedLs, held, "asks t", goOn, "spent 17 $40")},
		{"a held ask is cancelled", list(before, hookAsks, cancelHook, before), list(startedLs, held)},
	}
}

func TestAPlanIsNotAskedAbout(t *testing.T) {
	p := newPlay().do(underWay()...)
	assert.Equal(t, requestBody{Subtype: "get_usage", SkipBehaviors: true, Detached: true}, p.probes[0].Body)
	p.do(strings.Replace(reads(0, 0, 0), `"session"`, `"rate_limits_available":true,"session"`, 1), streamEnds)
	assert.Equal(t, requestBody{Subtype: "get_session_cost"}, p.probes[0].Body)
}

func TestRoundedTotals(t *testing.T) {
	got, ok := totals{
		Text: "Estimated cost:        $1.25\nTotal code changes:    3 lines added\nUsage by model:\n" +
			"  a:  1.0k input, 100 output, 2.5m cache read, 0 cache write ($1.20)\n  b:  7 input, 12.3k output, 0 cache read, 1 cache write ($0.0500)",
	}.reading()
	if want := (reading{tally{2450958, 12350, 1245000}, tally{2551058, 12450, 1255000}}); !ok || got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, ok := (totals{Text: "You are on a plan."}).reading(); ok {
		t.Errorf("got %v", got)
	}
}

func TestFullCalls(t *testing.T) {
	cut := text.Head("0123456789", 4)
	for _, c := range []struct {
		input string
		want  tool.Call
	}{
		{`{"timeout":5,"description":"x","command":"a\nb","COMMAND":"c"}`, tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: "a\nb", Dir: "/w", Input: `{"COMMAND":"c","timeout":5}`}},
		{`{"Command":"ls"}`, tool.Call{Name: "Bash", Kind: drover.ToolExecute, Dir: "/w", Input: `{"Command":"ls"}`, Partial: true}},
		{`{"command":"` + cut + `"}`, tool.Call{Name: "Monitor", Kind: drover.ToolExecute, Command: cut, Dir: "/w", Partial: true}},
		{`{"ws":{"url":"u"}}`, tool.Call{Name: "Monitor", Kind: drover.ToolFetch, Input: `{"ws":{"url":"u"}}`}},
		{`{"file_path":" ~/a/../b"}`, tool.Call{Name: "Read", Kind: drover.ToolRead, Paths: list("/h/b")}},
		{`{"file_path":"/` + cut + `"}`, tool.Call{Name: "Edit", Kind: drover.ToolEdit, Paths: list("/" + cut), Partial: true}},
		{`{"file_path":"a","content":"` + cut + `"}`, tool.Call{Name: "Write", Kind: drover.ToolEdit, Paths: list("/w/a"), Input: `{"content":"` + cut + `"}`}},
		{`{"notebook_path":null}`, tool.Call{Name: "NotebookEdit", Kind: drover.ToolEdit, Input: `{"notebook_path":null}`, Partial: true}},
		{`{"pattern":"x"}`, tool.Call{Name: "Grep", Kind: drover.ToolSearch, Paths: list("/w"), Input: `{"pattern":"x"}`}},
		{`{"pattern":"../k/i*/x","path":"s"}`, tool.Call{Name: "Glob", Kind: drover.ToolSearch, Paths: list("/w/k"), Input: `{"pattern":"../k/i*/x"}`}},
		{`{"description":"x","command":"y"}`, tool.Call{Name: "mcp__a__b", Kind: drover.ToolOther, Input: `{"command":"y","description":"x"}`}},
		{`[1]`, tool.Call{Name: "mcp__a__b", Kind: drover.ToolOther, Input: `[1]`, Partial: true}},
	} {
		_, full := use{name: c.want.Name, input: json.RawMessage(c.input), dir: "/w"}.describe("/h")
		assert.Equal(t, c.want, full)
	}
}

func TestQuestionText(t *testing.T) {
	const input = `{"questions":[{"question":"Which?","Question":"no","options":[{"label":"A","description":"first"},{"label":"B"}]},` +
		`{"question":"And?","multiSelect":true,"options":[{"label":"C"}]}]}`
	assert.Equal(t, "Which?\n- A: first\n- B\n\nAnd? (one or more)\n- C", use{name: questionTool, input: []byte(input)}.question())
	assert.Equal(t, "", use{name: "Bash", input: []byte(input)}.question())
}

func TestPlanUsage(t *testing.T) {
	reset := time.Unix(100, 0)
	for info, want := range map[string][]agent.PlanUsage{
		`{"status":"allowed"}`: nil,
		`{"status":"rejected","rateLimitType":"five_hour","resetsAt":100}`: nil,
		`{"status":"allowed_warning","rateLimitType":"seven_day","utilization":0.8,"resetsAt":100}`: {
			{Windows: []recovery.Window{{Name: "weekly", Used: 0.8, ResetsAt: reset}}},
		},
		`{"status":"rejected","isUsingOverage":true,"rateLimitType":"five_hour","unifiedWindows":{"five_hour":{"resetsAt":100},"seven_day":{"utilization":0.4}}}`: {
			{Overage: true, Windows: []recovery.Window{{Name: "weekly", Used: 0.4}, {Name: "5h", Used: 1, ResetsAt: reset}}},
		},
	} {
		events := newPlay().do(underWay()...).do(`{"type":"rate_limit_event","rate_limit_info":` + info + `}`).events
		assert.Equal(t, want, agenttest.All[agent.PlanUsage](events))
	}
}
