package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/relay"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A play feeds a translator and logs its effects as short lines. In a frame,
// OURS and COMPACT stand for the uuids of the prompt and of its compaction,
// and PROBE for the id of the oldest probe.
type play struct {
	*translator
	asks   []agent.ToolAsks
	events agenttest.Trace
	// probes are the requests for totals that no step has answered.
	probes []request
	log    []string
}

func newPlay() *play {
	return &play{translator: newTranslator("first", agent.Launch{BackgroundGrace: time.Minute})}
}

// Steps other than frames.
const (
	deliver      = "deliver"
	compactFirst = "compact first"
	interrupt    = "interrupt"
	allow        = "allow"
	deny         = "deny"
	expire       = "expire"
	exit         = "exit"
	breakPipe    = "break the pipe"
)

func (p *play) do(steps ...string) *play {
	uuids := strings.NewReplacer("OURS", promptUUID("m"), "COMPACT", compactUUID("m"))
	for _, step := range steps {
		switch step {
		case deliver, compactFirst:
			p.Deliver(agent.Prompt{ID: "m", Text: "hi", CompactFirst: step == compactFirst})
		case interrupt:
			p.Interrupt()
		case allow, deny:
			if len(p.asks) > 0 {
				p.asks[0].Answer(agent.Decision{Allow: step == allow, Reason: "no"})
				p.asks = p.asks[1:]
			}
		case expire:
			p.Expire()
		case exit:
			p.Exited("exit status 1")
		case breakPipe:
			p.writeFailed(promptUUID("m"), errors.New("broken pipe"))
		default:
			if strings.Contains(step, "PROBE") && len(p.probes) > 0 {
				step, p.probes = strings.Replace(step, "PROBE", p.probes[0].ID, 1), p.probes[1:]
			}
			if f, ok := parseFrame([]byte(uuids.Replace(step))); ok {
				p.Read(f)
			}
		}
		p.record(p.Take())
	}
	return p
}

func (p *play) record(do relay.Effects) {
	for _, line := range do.Lines {
		if r, ok := line.Value.(request); ok && isProbe(r.ID) {
			p.probes = append(p.probes, r)
			continue
		}
		p.log = append(p.log, "> "+sketchLine(line.Value))
	}
	for _, event := range do.Events {
		if asks, ok := event.(agent.ToolAsks); ok {
			p.asks = append(p.asks, asks)
		}
		p.events, p.log = append(p.events, event), append(p.log, sketch(event))
	}
	if do.TimerChanged && do.Timer > 0 && do.Timer != lull {
		p.log = append(p.log, "timer "+do.Timer.String())
	}
}

func sketchLine(line any) string {
	switch line := line.(type) {
	case userMessage:
		return line.Message.Content[0].Text
	case request:
		return line.Body.Subtype
	case response:
		if line.Body.Verdict != nil {
			verdict, _ := json.Marshal(line.Body.Verdict)
			return line.Body.RequestID + " " + string(verdict)
		}
		return line.Body.RequestID + " " + line.Body.Subtype
	}
	panic(line)
}

func sketch(event agent.Event) string {
	switch e := event.(type) {
	case agent.Text:
		return "text " + e.Text
	case agent.ToolStarted:
		return fmt.Sprintf("started %s %s %q subagent=%t", e.Call.ID, e.Call.Kind, e.Call.Summary, e.Call.Subagent)
	case agent.ToolAsks:
		return "asks " + e.Call.ID
	case agent.ToolEnded:
		return fmt.Sprintf("ended %s %q failed=%t", e.Call.ID, e.Output, e.Call.Failed)
	case agent.Spent:
		return fmt.Sprintf("spent %d $%d", e.Tokens, e.CostMicroUSD)
	case agent.Notice:
		return "notice " + e.Quiet.String()
	case agent.Moved:
		return "moved " + e.Conversation
	case agent.Undelivered:
		return "undelivered " + string(e.Kind)
	case agent.TurnEnded:
		kind := map[recovery.EndKind]string{
			recovery.Answered: "answered", recovery.Silent: "silent", recovery.Refused: "refused",
			recovery.Truncated: "truncated", recovery.Interrupted: "interrupted", recovery.Errored: "errored",
		}[e.Kind]
		if e.Unfit {
			kind += " unfit"
		}
		if len(e.Abandoned) > 0 {
			kind += " without " + strings.Join(e.Abandoned, ", ") + ":"
		}
		return strings.TrimSpace(kind + " " + e.Answer)
	default:
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", e), "agent."))
	}
}

const (
	busy       = `{"type":"system","subtype":"session_state_changed","state":"running"}`
	idle       = `{"type":"system","subtype":"session_state_changed","state":"idle"}`
	begin      = `{"type":"system","subtype":"init","session_id":"first"}`
	echo       = `{"type":"user","uuid":"OURS","isReplay":true,"message":{"content":"hi"}}`
	success    = `{"type":"result","subtype":"success","num_turns":1,"user_message_uuids":["OURS"]}`
	woken      = `{"type":"result","subtype":"success","num_turns":1,"origin":{"kind":"task-notification"}}`
	apiFailure = `{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","user_message_uuids":["OURS"]}`
	aborted    = `{"type":"result","subtype":"error_during_execution","is_error":true,"terminal_reason":"aborted_tools","user_message_uuids":["OURS"]}`
	compacted  = `{"type":"result","subtype":"success","num_turns":0,"local_command":"compact","result":"Compacted","user_message_uuids":["COMPACT"]}`
	retry      = `{"type":"system","subtype":"api_retry","attempt":1,"max_retries":2,"retry_delay_ms":1500.4,"error_status":429}`
	noTasks    = `{"type":"system","subtype":"background_tasks_changed","tasks":[]}`
	oneCommand = `{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"b","task_type":"local_bash"}]}`
	oneAgent   = `{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a","task_type":"local_agent"}]}`
	blockStart = `{"type":"stream_event","event":{"type":"content_block_start"}}`
	hookAsks   = `{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","tool_use_id":"t","input":{"tool_name":"Bash","tool_input":{"command":"ls -l"}}}}`
	mayUse     = `{"type":"control_request","request_id":"p","request":{"subtype":"can_use_tool","tool_use_id":"t","tool_name":"Bash","input":{"command":"ls -l"}}}`
	toolResult = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":[{"type":"text","text":"out"},{"type":"image"}]}]}}`

	startedLs  = `started t execute "ls -l" subagent=false`
	hookPassed = "> h {}"
	hookDenied = `> h {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"%s"}}`
)

func lifecycle(state string) string {
	return fmt.Sprintf(`{"type":"command_lifecycle","command_uuid":"OURS","state":%q}`, state)
}

func says(id, text string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"content":[{"type":"text","text":%q}]}}`, id, text)
}

func opens(id string) string {
	return fmt.Sprintf(`{"type":"stream_event","event":{"type":"message_start","message":{"id":%q}}}`, id)
}

func delta(text string) string {
	return fmt.Sprintf(`{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":"text_delta","text":%q}}}`, text)
}

func apiError(category, text string) string {
	return with(says("e", text), fmt.Sprintf(`"is_api_error_message":true,"error":%q`, category))
}

// with adds members to a frame.
func with(frame, members string) string { return strings.TrimSuffix(frame, "}") + "," + members + "}" }

func fromSubagent(frame string) string { return with(frame, `"parent_tool_use_id":"parent"`) }

// underWay is a turn up to its receipt.
func underWay() []string {
	return []string{deliver, busy, lifecycle("queued"), lifecycle("started"), begin, echo}
}

type scene struct {
	name        string
	steps, want []string
}

func list(items ...string) []string { return items }

func deliveryScenes() []scene {
	started := lifecycle("started")
	return []scene{
		{"queued and started prove nothing", list(deliver, busy, lifecycle("queued"), started, begin, exit), list("> hi")},
		{"a retry is a receipt", list(deliver, started, retry, echo), list("> hi", "receipt", "notice 1.5s")},
		{"output is a receipt", list(deliver, started, says("a", "x")), list("> hi", "receipt", "text x")},
		{"our result is a receipt", list(deliver, busy, apiFailure, idle), list("> hi", "receipt", "errored")},
		{"another run is not ours", list(deliver, busy, says("a", "x"), woken, idle, strings.Replace(echo, "OURS", "other", 1)), list("> hi")},
		{"a failed write", list(deliver, breakPipe, exit), list("> hi", "undelivered writeFailed")},
		{"interrupted in the queue", list(deliver, interrupt, lifecycle("cancelled"), idle), list("> hi", "> interrupt", "undelivered cancelled")},
		{"cancelled after it ran", list(deliver, busy, started, aborted, lifecycle("cancelled"), idle), list("> hi", "receipt", "interrupted")},
		{"a prompt that is dropped as a repeat", list(deliver, busy, echo, lifecycle("completed"), idle), list("> hi", "receipt", "silent")},
		{
			"compaction comes first, in silence",
			list(compactFirst, busy, strings.Replace(echo, "OURS", "COMPACT", 1), says("a", "x"), compacted, idle, busy, echo),
			list("> /compact", "> hi", "receipt"),
		},
		{"interrupted in compaction", list(compactFirst, busy, interrupt, compacted), list("> /compact", "> interrupt", "undelivered cancelled")},
		{"exit in compaction", list(compactFirst, exit), list("> /compact", "undelivered providerExited")},
		{"an interrupt between turns", list(interrupt), nil},
		{"work between turns", list(busy, says("a", "x"), hookAsks, woken, idle), list("> interrupt", fmt.Sprintf(hookDenied, deniedOutsideTurn))},
	}
}

func outputScenes() []scene {
	const spend = `"model_usage_since_last_result":{"a":{"inputTokens":10,"outputTokens":7,"costUSD":0.5},"b":{"cacheReadInputTokens":%d,"costUSD":0.0000011}}`
	return []scene{
		{"streamed text comes once", list(opens("a"), blockStart, delta("x"), delta("y"), says("a", "xy"), success, idle), list("text x", "text y", "answered xy")},
		{"blocks are set apart", list(opens("a"), blockStart, delta("x"), blockStart, delta("y"), says("b", "z")), list("text x", "text \n\ny", "text \n\nz")},
		{"a call sets blocks apart by itself", list(says("a", "x"), hookAsks, says("b", "y")), list("text x", startedLs, "asks t", "text y")},
		{"the copy of a cut response", list(opens("a"), delta("x"), with(says("cut", "x"), `"aborted":true`)), list("text x")},
		{"a subagent only thinks", list(fromSubagent(delta("x")), fromSubagent(says("s", "x")), success, idle), list("thinking", "thinking", "silent")},
		{"an error is not speech", list(apiError("server_error", "API Error"), says("a", "x"), success, idle), list("text x", "answered x")},
		{"blank text is silence", list(says("a", " "), success, idle), list("text  ", "silent")},
		{"a new id", list(strings.Replace(begin, "first", "second", 1), strings.Replace(begin, "first", "second", 1)), list("moved second")},
		{
			"notices",
			list(`{"type":"system","subtype":"status","status":"compacting"}`, `{"type":"system","subtype":"status","status":"compacting"}`, `{"type":"system","subtype":"model_fallback"}`),
			list("notice 5m0s", "notice 0s"),
		},
		{
			"garbage",
			list("warning!", "null", "[1]", `{"type":7}`, `{"type":"new"}`, `{"type":"assistant","message":"x"}`, `{"type":"user","message":{"content":{}}}`, `{"type":"result"`),
			nil,
		},
		{
			"tokens count once",
			list(
				`{"type":"stream_event","event":{"type":"message_start","message":{"id":"a","usage":{"input_tokens":10,"output_tokens":1}}}}`,
				`{"type":"assistant","message":{"id":"a","usage":{"input_tokens":10,"output_tokens":1}}}`,
				`{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":7}}}`,
				with(success, fmt.Sprintf(spend, 100)),
			),
			list("spent 11 $0", "spent 6 $0", "spent 100 $500001"),
		},
		{
			"tokens that only a later result has",
			list(
				oneAgent, fromSubagent(`{"type":"assistant","message":{"id":"s","usage":{"cache_creation_input_tokens":30}}}`),
				with(success, fmt.Sprintf(spend, 0)), with(woken, fmt.Sprintf(spend, 30)),
			),
			list("spent 30 $0", "spent 7 $500001", "spent 27 $500001"),
		},
	}
}

func gateScenes() []scene {
	question := strings.Replace(mayUse, `"input"`, `"requires_user_interaction":true,"input"`, 1)
	return []scene{
		{
			"one question for hook and permission",
			list(hookAsks, allow, mayUse, toolResult, toolResult, success, idle),
			list(startedLs, "asks t", hookPassed, `> p {"behavior":"allow"}`, `ended t "out" failed=false`, "answered"),
		},
		{"a denial", list(hookAsks, deny), list(startedLs, "asks t", fmt.Sprintf(hookDenied, "no"))},
		{"the hook never saw it", list(mayUse, deny), list(startedLs, "asks t", `> p {"behavior":"deny","message":"no"}`)},
		{"an unanswered hook allows nothing", list(hookAsks, mayUse), list(startedLs, "asks t", "asks t")},
		{"nobody is there", list(hookAsks, allow, question), list(startedLs, "asks t", hookPassed, `> p {"behavior":"deny","message":"`+deniedNobodyThere+`"}`)},
		{
			"plan mode can be left",
			list(strings.Replace(question, "Bash", "ExitPlanMode", 1), allow),
			list(`started t other "ls -l" subagent=false`, "asks t", `> p {"behavior":"allow"}`),
		},
		{
			"a subagent's call with odd input",
			list(`{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","input":{"agent_id":"a","tool_name":"Read","tool_input":{"command":[1],"file_path":"/x"}}}}`),
			list(`started h read "/x" subagent=true`, "asks h"),
		},
		{"a call without a result", list(hookAsks, aborted, idle), list(startedLs, "asks t", `ended t "" failed=true`, "interrupted")},
		{
			"other requests",
			list(`{"type":"control_request","request_id":"e","request":{"subtype":"elicitation"}}`, `{"type":"control_request","request_id":"n","request":7}`),
			list(`> e {"action":"decline"}`, "> n error"),
		},
	}
}

func settlingScenes() []scene {
	answer := says("a", "x")
	waiting := func(more ...string) []string { return append(list("text x", "notice 1m0s", "timer 1m0s"), more...) }
	return []scene{
		{"a result is not yet the end", list(answer, success), list("text x")},
		{"a result and a lull", list(answer, success, expire), list("text x", "answered x")},
		{"a result and the exit", list(answer, success, exit), list("text x", "answered unfit x")},
		{"an exit without a result", list(answer, exit), list("text x")},
		{"a second run at once", list(answer, success, begin, expire, says("b", "y"), woken, idle), list("text x", "text \n\ny", "answered y")},
		{"a subagent has no deadline", list(oneAgent, answer, success, expire, noTasks, begin, says("b", "y"), woken, idle), list("text x", "text \n\ny", "answered y")},
		{"a later error is the ending", list(oneAgent, answer, success, noTasks, begin, with(woken, `"is_error":true`), idle), list("text x", "errored x")},
		{"an exit under a subagent", list(oneAgent, answer, success, exit), list("text x")},
		{"an interrupt under a subagent", list(oneAgent, answer, success, interrupt), list("text x", "> interrupt", "interrupted unfit x")},
		{"an error while tasks remain", list(oneAgent, apiFailure), list("errored unfit")},
		{"a command ends and wakes the loop", list(oneCommand, answer, success, idle, noTasks, busy, expire, begin, says("b", "y"), woken, idle), waiting("text \n\ny", "answered y")},
		{"a command ends and wakes nothing", list(oneCommand, answer, success, idle, noTasks, expire), waiting("answered x")},
		{"a command outlasts its grace", list(oneCommand, answer, success, idle, oneCommand, expire), waiting("answered unfit without a command: x")},
		{"an interrupt in the grace", list(oneCommand, answer, success, idle, interrupt), waiting("> interrupt", "interrupted unfit x")},
		{"a command that ended in the run", list(oneCommand, noTasks, answer, success, idle), list("text x", "answered x")},
		{"a run that slips past an interrupt", list(interrupt, aborted, begin), list("> interrupt", "> interrupt")},
		{"cut at the token limit", list(answer, with(apiFailure, `"api_error":"max_output_tokens"`), idle), list("text x", "truncated x")},
		{"a refusal", list(with(apiFailure, `"stop_reason":"refusal"`), idle), list("refused")},
	}
}

// turnScenes begin at the receipt.
func turnScenes() []scene {
	return slices.Concat(outputScenes(), gateScenes(), waitingScenes(), spendingScenes(), settlingScenes())
}

func TestDelivery(t *testing.T) {
	for _, s := range deliveryScenes() {
		t.Run(s.name, func(t *testing.T) { assert.Equal(t, s.want, newPlay().do(s.steps...).log) })
	}
}

func TestTurns(t *testing.T) {
	for _, s := range turnScenes() {
		t.Run(s.name, func(t *testing.T) {
			p := newPlay().do(underWay()...)
			p.log = nil
			assert.Equal(t, s.want, p.do(s.steps...).log)
		})
	}
}
