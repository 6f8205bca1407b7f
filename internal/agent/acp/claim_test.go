package acp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/text"
)

func inTurn(d dialect) *translator {
	tr := newTranslator(agent.Launch{})
	tr.ready(d, "s", false)
	tr.begin(false)
	return tr
}

func feed(t *testing.T, tr *translator, inputs ...input) (events agenttest.Trace) {
	t.Helper()
	for _, in := range inputs {
		events = append(events, in(t, tr)...)
	}
	return events
}

// asking is a request for the call "t", unless the fields name another.
func asking(fields string, answer func(agent.Decision)) input {
	return func(t *testing.T, tr *translator) []agent.Event {
		return tr.ask(decode[sdk.RequestPermissionRequest](t, `{"sessionId":"s","options":[],"toolCall":{"toolCallId":"t",`+fields+`}}`), answer)
	}
}

func shown(text string) string {
	return fmt.Sprintf(`"content":[{"type":"content","content":{"type":"text","text":%q}}]`, text)
}

func TestFullCalls(t *testing.T) {
	cut := "a" + text.CutMark(1<<21, sha256.Sum256(nil))
	for fields, want := range map[string]tool.Call{
		`"kind":"execute","title":"List","rawInput":{"command":"ls\nrm a","cwd":"sub","description":"x","timeout":5},"locations":[{"path":"/w"}]`: {
			Kind: "execute", Command: "ls\nrm a", Dir: "sub", Input: `{"timeout":5}`,
		},
		`"rawInput":{"cmd":["sh","-c","a; b"]}`:                     {Kind: "execute", Command: `sh -c 'a; b'`},
		`"name":"run","rawInput":{"script":"rm","args":["a b",""]}`: {Name: "run", Kind: "execute", Command: `rm 'a b' ''`},
		`"kind":"read","rawInput":{"command":"rm a","path":"b"}`:    {Kind: "execute", Command: "rm a", Paths: []string{"b"}, Input: `{"path":"b"}`},
		`"rawInput":{"command":"rm a","Command":"ls"}`:              {Kind: "execute", Command: "rm a", Input: `{"Command":"ls"}`},
		`"rawInput":{"command":"ls","cmd":"rm a"}`:                  {Kind: "execute", Command: "ls", Input: `{"cmd":"rm a"}`, Partial: true},
		`"rawInput":{"command":"ls","args":{"a":1}}`:                {Kind: "execute", Command: "ls", Input: `{"args":{"a":1}}`, Partial: true},
		`"rawInput":{"command":"ls","cwd":"a","workdir":"b"}`: {
			Kind: "execute", Command: "ls", Dir: "b", Input: `{"cwd":"a","workdir":"b"}`, Partial: true,
		},
		`"rawInput":{"command":["` + cut + `"]}`:                 {Kind: "execute", Command: "'" + cut + "'", Partial: true},
		`"kind":"execute","title":"` + cut + `"`:                 {Kind: "execute", Command: cut, Partial: true},
		`"kind":"read","locations":[{"path":"` + cut + `"}]`:     {Kind: "read", Paths: []string{cut}, Partial: true},
		"\"kind\":\"execute\",\"title\":\"`rm a`\"":              {Kind: "execute", Command: "rm a"},
		"\"kind\":\"execute\",\"title\":\"`a` && `b`\"":          {Kind: "execute", Command: "`a` && `b`"},
		`"kind":"execute"`:                                       {Kind: "execute", Partial: true},
		`"kind":"delete","title":"Tidy up"`:                      {Kind: "delete", Input: `{"title":"Tidy up"}`},
		`"kind":"edit","title":"Edit '/etc/hosts'"`:              {Kind: "edit", Paths: []string{"/etc/hosts"}, Input: `{"title":"Edit '/etc/hosts'"}`},
		`"title":"Mail","rawInput":{"to":"b","description":"a"}`: {Kind: "other", Input: `{"description":"a","to":"b"}`},
		`"kind":"think","rawInput":[1]`:                          {Kind: "other", Input: `{"input":[1]}`},
		`"kind":"move","locations":[{"path":"a"}],"rawInput":{"source":"a","destination":"b"}`: {
			Kind: "move", Paths: []string{"a", "b"}, Input: `{"destination":"b","source":"a"}`,
		},
		`"kind":"edit","title":"Edit","content":[{"type":"diff","path":"/a","oldText":"1\n2\n3\n","newText":"1\nb\n3\n"}]`: {
			Kind: "edit", Paths: []string{"/a"}, Input: `{"_diffs":[{"line":2,"new":"b\n","old":"2\n","path":"/a"}],"title":"Edit"}`,
		},
	} {
		done := toolUpdate(`"status":"completed","title":"Done","rawOutput":"fine"`)
		events := feed(t, inTurn(plain{}), asking(fields, nil), done)
		assert.Equal(t, want, agenttest.Only[agent.ToolAsks](t, events).Full)
		ended := agenttest.Only[agent.ToolEnded](t, events)
		assert.Equal(t, want, ended.Full)
		assert.Equal(t, "fine", ended.Output)
	}
}

func TestACallIsMergedFromAllThatIsSaid(t *testing.T) {
	events := feed(t, inTurn(plain{}),
		toolCall(`"title":"Run","rawInput":{"command":"l","cwd":"sub"}`), asking(`"rawInput":{"command":"ls"},`+shown("May I?"), nil),
		toolUpdate(`"status":"completed","rawInput":{"timeout":1}`))
	assert.Equal(t, tool.Call{Kind: "execute", Command: "ls", Dir: "sub"}, agenttest.Only[agent.ToolAsks](t, events).Full)
	ended := agenttest.Only[agent.ToolEnded](t, events)
	assert.Equal(t, tool.Call{Kind: "execute", Command: "ls", Dir: "sub", Input: `{"timeout":1}`}, ended.Full)
	assert.Equal(t, "", ended.Output)
}

func TestGeminiCommands(t *testing.T) {
	for _, c := range []struct {
		title, note string
		want        tool.Call
	}{
		{"`a` [in b] (c)", "[current working directory /w] (d)", tool.Call{Command: "`a` [in b] (c)"}},
		{"ls", "[in sub] (why (not)) [background]", tool.Call{Command: "ls", Dir: "sub", Input: `{"is_background":true}`}},
		{"ls", "[in a] (b] (c)", tool.Call{Command: "ls", Dir: "a", Partial: true}},
		{"ls", "[in a] (b]", tool.Call{Command: "ls", Dir: "a", Partial: true}},
		{"ls [in sub] (why)", "", tool.Call{Command: "ls", Dir: "sub"}},
		{"ls [current working directory /w]", "", tool.Call{Command: "ls"}},
		{"ls [in a] ; rm b [in c]", "", tool.Call{Command: "ls [in a] ; rm b [in c]", Partial: true}},
	} {
		c.want.Name, c.want.Kind = "run_shell_command", "execute"
		assert.Equal(t, c.want, (&gemini{}).describe(claim{id: "run_shell_command__1", kind: "execute", title: c.title, note: c.note}))
	}
}

func TestGeminiSearches(t *testing.T) {
	for title, want := range map[string]string{
		"'a within b'":                 "[] false",
		"'a' in *.go within sub":       "[sub] false",
		"'a' within internal/.../deep": "[internal] false",
		"'a' within ../.../deep":       "[../.../deep] true",
		"'a' within it's":              "[] true",
	} {
		call := (&gemini{}).describe(claim{id: "grep_search__1", kind: "search", title: title})
		assert.Equal(t, want, fmt.Sprint(call.Paths, call.Partial))
	}
}

func TestGeminiThoughtsAreCountedAtTheEnd(t *testing.T) {
	events := feed(t, inTurn(&gemini{}), update(`{"sessionUpdate":"usage_update","used":5,"size":9}`),
		result(`{"stopReason":"end_turn","usage":{"totalTokens":5,"thoughtTokens":3}}`))
	expect(t, only[agent.Spent](events), "spent 5 tokens 0 µ$", "spent 3 tokens 0 µ$")
}

func TestOpenCodeAsksWaitForTheArguments(t *testing.T) {
	var answers []agent.Decision
	asks := asking(`"kind":"other","title":"/","rawInput":{"parentDir":"/"}`, func(d agent.Decision) { answers = append(answers, d) })
	tr := inTurn(openCode{})
	expect(t, feed(t, tr, asks, toolCall(`"title":"write","kind":"edit","status":"pending"`)), "receipt", "thinking", "thinking")

	events := feed(t, tr, toolUpdate(`"status":"in_progress","rawInput":{"filePath":"/a","content":"b","command":"ls"}`))
	expect(t, events, "start edit /a", "ask edit /a")
	ask := agenttest.Only[agent.ToolAsks](t, events)
	assert.Equal(t, tool.Call{Name: "write", Kind: "edit", Paths: []string{"/a"}, Input: `{"content":"b","filePath":"/a"}`}, ask.Full)

	ask.Answer(agent.Decision{Allow: true})
	expect(t, feed(t, tr, asks))
	assert.Equal(t, []agent.Decision{{Allow: true}, {Allow: true}}, answers)
}

func TestALateAskOfTheLastTurnIsRefused(t *testing.T) {
	tr := inTurn(openCode{})
	feed(t, tr, toolCall(`"title":"read","status":"pending"`), stop("cancelled"))
	tr.begin(false)
	var answers []agent.Decision
	expect(t, feed(t, tr, asking(`"title":"read"`, func(d agent.Decision) { answers = append(answers, d) })))
	assert.Equal(t, []agent.Decision{{}}, answers)
}

func TestArgumentsThatNeverComeLeaveACallPartial(t *testing.T) {
	tr := inTurn(openCode{})
	var giveUp func(*translator) []agent.Event
	tr.later = func(_ time.Duration, step func(*translator) []agent.Event) { giveUp = step }
	feed(t, tr, asking(`"title":"mail"`, func(agent.Decision) {}))
	assert.Equal(t, true, agenttest.Only[agent.ToolAsks](t, giveUp(tr)).Full.Partial)
}

func TestOpenCodePatchesNameTheirFiles(t *testing.T) {
	patch, _ := json.Marshal("*** Begin Patch\n*** Update File: a\n*** Move to: ../b\n+*** Add File: no\n*** Delete File: c\n*** End Patch")
	assert.Equal(t, []string{"a", "../b", "c"}, openCode{}.describe(claim{name: "apply_patch", input: arguments{"patchText": patch}}).Paths)
}

func TestASubagentsAsksComeOneAtATimeAndOutlastRetries(t *testing.T) {
	tr := inTurn(openCode{})
	watch := &openCodeWatch{answer: func(string, agent.Decision) {}}
	event := func(kind, fields string) input {
		return func(t *testing.T, tr *translator) []agent.Event {
			return watch.event(tr, decode[openCodeEvent](t, `{"type":"`+kind+`","properties":{"sessionID":"sub",`+fields+`}}`))
		}
	}
	asked := func(id string) input {
		return event("permission.asked", `"id":"per_`+id+`","permission":"`+id+`"`)
	}
	retry := event("session.status", fmt.Sprintf(`"status":{"type":"retry","next":%d}`, time.Now().Add(time.Hour).UnixMilli()))

	agenttest.Only[agent.ToolAsks](t, feed(t, tr, asked("a"), asked("b"), asked("c"))).Answer(agent.Decision{Allow: true})
	second := agenttest.Only[agent.ToolAsks](t, feed(t, tr, event("permission.replied", `"requestID":"per_a","reply":"once"`), retry))
	assert.Equal(t, "b", second.Full.Name)
	assert.Equal(t, true, tr.turn.givenUp == nil)

	second.Answer(agent.Decision{})
	expect(t, feed(t, tr, event("permission.replied", `"requestID":"per_b","reply":"reject"`), retry))
	assert.Equal(t, false, tr.turn.givenUp == nil)
}
