package acp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/text"
)

// An input is one thing that happens to a translator.
type input func(*testing.T, *translator) []agent.Event

func decode[T any](t *testing.T, source string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(source), &value); err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return value
}

func updateFrom(session sdk.SessionId, update string) input {
	return func(t *testing.T, tr *translator) []agent.Event {
		return tr.update(sdk.SessionNotification{SessionId: session, Update: decode[sdk.SessionUpdate](t, update)})
	}
}

func update(update string) input { return updateFrom("s", update) }
func say(text string) input      { return update(says(text)) }

func toolCall(fields string) input {
	return update(`{"sessionUpdate":"tool_call","toolCallId":"t",` + fields + `}`)
}

func toolUpdate(fields string) input {
	return update(`{"sessionUpdate":"tool_call_update","toolCallId":"t",` + fields + `}`)
}

func cost(amount float64, currency string) input {
	return update(fmt.Sprintf(`{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":%v,"currency":%q}}`, amount, currency))
}

func ask(t *testing.T, tr *translator) []agent.Event {
	return tr.ask(decode[sdk.RequestPermissionRequest](t, asksToRun), nil)
}

func result(result string) input {
	return func(_ *testing.T, tr *translator) []agent.Event {
		return tr.end(reply{result: json.RawMessage(result)})
	}
}

func stop(reason string) input { return result(`{"stopReason":"` + reason + `"}`) }

func failure(code int) input {
	return func(_ *testing.T, tr *translator) []agent.Event {
		return tr.end(reply{err: &sdk.RequestError{Code: code, Message: "no"}})
	}
}

func quietly(f func(*translator)) input {
	return func(_ *testing.T, tr *translator) []agent.Event { f(tr); return nil }
}

func TestTranslate(t *testing.T) {
	var (
		fresh     = quietly(func(tr *translator) { tr.ready(plain{}, "s", false) })
		resumed   = quietly(func(tr *translator) { tr.ready(plain{}, "s", true) })
		asGemini  = quietly(func(tr *translator) { tr.ready(plain{}.dialect("gemini-cli"), "s", false) })
		begin     = quietly(func(tr *translator) { tr.begin(false) })
		command   = quietly(func(tr *translator) { tr.begin(true) })
		interrupt = quietly((*translator).interrupt)
		ls        = toolCall(`"kind":"execute","title":"ls"`)
		progress  = `"content":[{"type":"content","content":{"type":"text","text":"so far"}}]`
		done      = toolUpdate(`"status":"completed"`)
	)
	for name, c := range map[string]struct {
		inputs []input
		want   []string
	}{
		"housekeeping is no receipt": {
			[]input{fresh, begin, update(listsCompress), update(chunk("user_message", "hi")), cost(0, "USD"), done},
			nil,
		},
		"nothing is output outside a turn": {
			[]input{say("replay"), ls, ask, fresh, say("early"), begin, stop("end_turn"), say("late"), ask, stop("end_turn")},
			[]string{"receipt", "silent"},
		},
		"a plan is a receipt": {
			[]input{fresh, begin, update(`{"sessionUpdate":"plan","entries":[]}`), failure(codeInvalidParams)},
			[]string{"receipt", "thinking", "errored (0 no)"},
		},
		"invalid params before output": {[]input{fresh, begin, failure(codeInvalidParams)}, []string{"providerRejected: no"}},
		"a command may say nothing":    {[]input{fresh, command, stop("end_turn")}, []string{"receipt", "answered"}},
		"too many requests":            {[]input{fresh, begin, stop("max_turn_requests")}, []string{"receipt", "truncated"}},
		"an unknown stop reason": {
			[]input{fresh, begin, stop("novel")},
			[]string{"receipt", `errored (0 the agent ended its turn with the unknown stop reason "novel")`},
		},
		"any ending after an interrupt": {
			[]input{fresh, begin, interrupt, stop("end_turn"), begin, interrupt, failure(500), interrupt, begin, stop("refusal")},
			[]string{"receipt", "interrupted", "receipt", "interrupted", "receipt", "refused"},
		},
		"retries are notices": {
			[]input{
				asGemini, begin, update(chunk("agent_thought", "[Retry 2/10] busy. Retrying in 12s...")),
				update(chunk("agent_thought", "[Retry this/that] hmm")), say("[Retry 1/2]"),
			},
			[]string{"receipt", "notice 12s retrying in 12s: busy", "thinking", "text [Retry 1/2]"},
		},
		"blank text after a tool is no answer": {
			[]input{fresh, begin, say("a"), say("b"), ls, say("\n"), stop("end_turn")},
			[]string{"receipt", "text a", "text b", "start execute ls", "text \n", "answered ab"},
		},
		"a tool starts and ends once": {
			[]input{fresh, begin, ask, ls, ask, done, done, toolCall(`"title":"ls","status":"completed"`)},
			[]string{"receipt", "start execute ls", "ask execute ls", "ask execute ls", "end execute ls => "},
		},
		"a tool's arguments come late": {
			[]input{
				fresh, begin, toolCall(`"kind":"execute","title":"bash","locations":[{"path":"/repo"}],"rawInput":{}`),
				toolUpdate(`"rawInput":{"command":["rm","a\nb"]}`), toolUpdate(`"status":"failed","rawOutput":"no"`),
			},
			[]string{"receipt", "start execute bash", "thinking", `end execute rm $'a\nb' (failed) => no`},
		},
		"a tool's content stands until it is replaced": {
			[]input{
				fresh, begin, ls, toolUpdate(progress), done, stop("end_turn"),
				begin, ls, toolUpdate(progress), toolUpdate(`"status":"completed","content":[]`),
			},
			[]string{
				"receipt", "start execute ls", "thinking", "end execute ls => so far", "answered",
				"receipt", "start execute ls", "thinking", "end execute ls => ",
			},
		},
		"a tool that is already done": {
			[]input{fresh, begin, toolCall(`"kind":"edit","title":"Writing","status":"completed","locations":[{"path":"/a"}],` +
				`"content":[{"type":"diff","path":"/a","newText":""}]`)},
			[]string{"receipt", "start edit /a", "end edit /a => /a"},
		},
		"a subagent's session": {
			[]input{
				fresh, begin, say("a"), updateFrom("sub", says("x")),
				updateFrom("sub", `{"sessionUpdate":"tool_call","toolCallId":"u","kind":"think","title":"plan"}`), say("b"), stop("end_turn"),
			},
			[]string{"receipt", "text a", "thinking", "start other plan (subagent)", "text b", "answered ab"},
		},
		"cost is counted once": {
			[]input{fresh, begin, cost(0.1, "USD"), cost(0.1, "USD"), cost(9, "EUR"), cost(1e300, "USD"), stop("refusal"), cost(0.2, "USD"), begin, cost(0.3, "USD")},
			[]string{"spent 0 tokens 100000 µ$", "receipt", "refused", "spent 0 tokens 200000 µ$"},
		},
		"replayed cost is history": {
			[]input{cost(1, "USD"), cost(2, "USD"), resumed, begin, cost(2.5, "USD")},
			[]string{"spent 0 tokens 500000 µ$"},
		},
		"a silent resume starts from the cost that is known": {
			[]input{resumed, begin, cost(2, "USD"), cost(2.5, "USD")},
			[]string{"spent 0 tokens 500000 µ$"},
		},
		"odd usage does not hide the ending": {
			[]input{fresh, command, result(`{"usage":{"totalTokens":"x","inputTokens":3,"outputTokens":4},"stopReason":"end_turn"}`)},
			[]string{"receipt", "spent 7 tokens 0 µ$", "answered"},
		},
		"gemini fails at once": {[]input{asGemini, begin, failure(503)}, []string{"receipt", "errored (503 no) erased"}},
		"gemini fails after a tool": {
			[]input{asGemini, begin, ls, done, failure(503)},
			[]string{"receipt", "start execute ls", "end execute ls => ", "errored (503 no)"},
		},
		"gemini is cancelled while streaming": {
			[]input{asGemini, begin, ls, done, interrupt, stop("cancelled")},
			[]string{"receipt", "start execute ls", "end execute ls => ", "interrupted erased"},
		},
		"gemini is cancelled in a tool": {
			[]input{asGemini, begin, ls, interrupt, done, stop("cancelled")},
			[]string{"receipt", "start execute ls", "end execute ls => ", "interrupted"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTranslator(agent.Launch{Established: true, CostSoFarMicroUSD: 2_000_000})
			var events []agent.Event
			for _, in := range c.inputs {
				events = append(events, in(t, tr)...)
			}
			expect(t, events, c.want...)
		})
	}
}

func TestReport(t *testing.T) {
	for failure, want := range map[string]recovery.Report{
		`{"code":429,"message":"slow down"}`:                            {Status: 429, Text: "slow down"},
		`{"code":-32000,"message":"Log in","data":null}`:                {Class: drover.FailureAuth, Text: "Log in"},
		`{"code":-32000,"message":"Busy","data":{"status":503}}`:        {Status: 503, Text: `Busy: {"status":503}`},
		`{"code":-32603,"message":"Oops","data":{"details":"no disk"}}`: {Text: "Oops: no disk"},
		`{"code":-32603,"message":"Oops: why","data":"why"}`:            {Text: "Oops: why"},
		`{"code":7,"data":{}}`:                                          {Text: "error 7"},
		`{"code":1,"message":"a","data":{"error":{"status":"BAD","code":400}}}`: {
			Status: 400, Text: `a: {"error":{"status":"BAD","code":400}}`,
		},
	} {
		assert.Equal(t, want, report(decode[*sdk.RequestError](t, failure)))
	}
}

func TestALongAnswerIsCutBetweenCharacters(t *testing.T) {
	var a answer
	piece := strings.Repeat("€", 1<<19)
	for range 4 {
		a.write(piece)
	}
	whole := strings.Repeat(piece, 4)
	head, ok := strings.CutSuffix(a.String(), text.CutMark(int64(len(whole)), sha256.Sum256([]byte(whole))))
	if !ok || !utf8.ValidString(head) || len(head) != maxAnswer/3*3 {
		t.Errorf("got %d bytes, with the right mark: %t", len(head), ok)
	}
}

func TestPermissionOptionsAreChosenByKind(t *testing.T) {
	for _, c := range []struct {
		offered string
		allow   bool
		want    sdk.PermissionOptionId
	}{
		{"allow_always reject_once allow_once", true, "allow_once"},
		{"reject_once allow_always", true, "allow_always"},
		{"reject_always allow_once reject_once", false, "reject_once"},
		{"allow_once reject_always", false, "reject_always"},
		{"allow_once", false, ""},
		{"reject_once", true, ""},
	} {
		var options []sdk.PermissionOption
		for kind := range strings.FieldsSeq(c.offered) {
			options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(kind), Kind: sdk.PermissionOptionKind(kind)})
		}
		want := sdk.NewRequestPermissionOutcomeSelected(c.want)
		if c.want == "" {
			want = sdk.NewRequestPermissionOutcomeCancelled()
		}
		assert.Equal(t, want, permissionResponse(options, agent.Decision{Allow: c.allow}).Outcome)
	}
}

func TestPromptBlocks(t *testing.T) {
	notes := []agent.Attachment{{Name: "a.txt", MediaType: "text/plain", Data: []byte("notes")}}
	for _, c := range []struct {
		prompt agent.Prompt
		want   []string
	}{
		{agent.Prompt{Text: "/review a/b.go"}, []string{"/review a/b.go"}},
		{agent.Prompt{Text: "/etc/hosts is wrong"}, []string{"/etc/hosts is wrong", marker("m")}},
		{agent.Prompt{Text: "/ is full"}, []string{"/ is full", marker("m")}},
		{agent.Prompt{Attachments: notes}, []string{"Attached file \"a.txt\":\nnotes", marker("m")}},
	} {
		c.prompt.ID = "m"
		blocks, err := promptBlocks(c.prompt, sdk.PromptCapabilities{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, block := range blocks {
			got = append(got, textOf(block))
		}
		assert.Equal(t, c.want, got)
	}
}
