package acp

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

const (
	endTurn         = `{"stopReason":"end_turn"}`
	loadAndResume   = `{"loadSession":true,"sessionCapabilities":{"resume":{}}}`
	listsCompress   = `{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"compress","description":""}]}`
	asksToRun       = `{"sessionId":"s","toolCall":{"toolCallId":"t","kind":"execute","title":"ls"},"options":[{"optionId":"y","name":"","kind":"allow_once"},{"optionId":"n","name":"","kind":"reject_once"}]}`
	cancelledAnswer = `{"outcome":{"outcome":"cancelled"}}`
)

func shell(t *testing.T, script string) agent.Launch {
	return agent.Launch{Process: proc.Spec{Command: []string{"/bin/sh", "-c", script}, Dir: t.TempDir(), Env: []string{"PATH=/bin:/usr/bin"}}}
}

// shellHandshake reads both requests, runs a command, and only then greets.
func shellHandshake(beforeGreeting string) string {
	return `read l; echo '{"id":1,"result":{"protocolVersion":1}}'; read l; ` + beforeGreeting +
		`; echo '{"id":2,"result":{"sessionId":"s"}}'; `
}

func TestABurstLosesNothingAndKeepsItsOrder(t *testing.T) {
	const chunks = 20_000
	p, d := readyPuppet(t)
	d.Deliver(agent.Prompt{Text: "hi"})
	prompt := p.read("session/prompt")
	go func() {
		defer p.socket.Close()
		var lines []string
		for i := range chunks {
			lines = append(lines, notification(says(strconv.Itoa(i))))
		}
		lines = append(lines, request(1, "session/request_permission", asksToRun), notification(says("last")),
			response(prompt, endTurn), notification(says("too late")))
		p.write(strings.Join(lines, "\n"))
	}()

	assert.Equal[agent.Event](t, agent.Receipt{}, d.next())
	for i := range chunks {
		if got := d.next(); got != (agent.Text{Text: strconv.Itoa(i)}) {
			t.Fatalf("chunk %d is %v", i, got)
		}
	}
	expect(t, d.rest(), "start execute ls", "ask execute ls", "text last", "answered last")
	expect(t, d.rest(), "exited: killed by SIGTERM")
}

func TestALongReplayIsSearchedAndNotShown(t *testing.T) {
	p := newPuppet(t, agent.Launch{Conversation: "s", Established: true, Find: "m"})
	p.initialize(loadAndResume)
	load := p.read("session/load")
	p.write(slices.Repeat([]string{notification(says("old"))}, 5000)...)
	for _, r := range "prompt" + marker("m") {
		p.write(notification(chunk("user_message", string(r))))
	}
	p.write(response(load, "null"))
	d := p.driver()
	assert.Equal(t, agent.Greeting{Conversation: "s", Resumes: true, Evidence: recovery.Found}, d.Greeting())
	d.Close()
	expect(t, d.rest(), "exited: killed by SIGTERM")
}

func TestResumeIsPreferredWhenNothingIsSought(t *testing.T) {
	p := newPuppet(t, agent.Launch{Conversation: "s", Established: true})
	p.initialize(loadAndResume)
	p.answer("session/resume", `{}`)
	assert.Equal(t, agent.Greeting{Conversation: "s", Resumes: true}, p.driver().Greeting())
}

func TestFailedStarts(t *testing.T) {
	const option = `"configOptions":[{"type":"slider"},{"type":"select","id":"m","category":"model","name":"","currentValue":"a","options":[]}]`
	for name, c := range map[string]struct {
		launch agent.Launch
		play   func(*puppet)
		kind   drover.RejectionKind
		detail string
	}{
		"another version": {
			play: func(p *puppet) { p.answer("initialize", `{"protocolVersion":2}`) },
			kind: drover.RejectedStartFailed, detail: "speaks ACP version 2",
		},
		"no session id": {
			play: func(p *puppet) { p.initialize(`{}`); p.answer("session/new", `{}`) },
			kind: drover.RejectedStartFailed, detail: "no session id",
		},
		"signed out": {
			play: func(p *puppet) { p.initialize(`{}`); p.refuse("session/new", -32000, "Log in") },
			kind: drover.RejectedNotSignedIn, detail: "Log in",
		},
		"signed out on resume": {
			launch: agent.Launch{Conversation: "s", Established: true},
			play:   func(p *puppet) { p.initialize(loadAndResume); p.refuse("session/resume", -32000, "Log in") },
			kind:   drover.RejectedNotSignedIn, detail: "Log in",
		},
		"output closed during a load": {
			launch: agent.Launch{Conversation: "s"},
			play:   func(p *puppet) { p.initialize(`{"loadSession":true}`); p.read("session/load"); p.socket.Close() },
			kind:   drover.RejectedProviderStartFailed, detail: "killed",
		},
		"no choice of model": {
			launch: agent.Launch{Model: "b"},
			play:   func(p *puppet) { p.initialize(`{}`); p.answer("session/new", `{"sessionId":"s"}`) },
			kind:   drover.RejectedStartFailed, detail: "offers no choice of model",
		},
		"model ignored": {
			launch: agent.Launch{Model: "b"},
			play: func(p *puppet) {
				p.initialize(`{}`)
				p.answer("session/new", `{"sessionId":"s",`+option+`}`)
				p.answer("session/set_config_option", `{`+option+`}`)
			},
			kind: drover.RejectedStartFailed, detail: `kept "a"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPuppet(t, c.launch)
			c.play(p)
			checkStartError(t, (<-p.started).err, c.kind, c.detail)
		})
	}
}

func TestAnExitWhileStarting(t *testing.T) {
	_, err := Adapter{}.Start(t.Context(), shell(t, "echo bad flag >&2; exit 2"))
	checkStartError(t, err, drover.RejectedProviderStartFailed, "exit status 2: bad flag")
}

func TestTheContextBoundsOnlyTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	conn, err := Adapter{}.Start(ctx, agent.Launch{Process: selfAs(t, "scripted")})
	cancel()
	expect(t, drive(t, conn, err).turn("!say on"), "receipt", "text on", "answered on")

	if _, err := (Adapter{}).Start(ctx, shell(t, "sleep 600")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestWaysToChooseAModel(t *testing.T) {
	for _, c := range []struct{ offer, method, params string }{
		{`"models":{"currentModelId":"a"}`, "session/set_model", `{"sessionId":"s","modelId":"Big"}`},
		{
			`"configOptions":[{"type":"select","id":"model","name":"","currentValue":"a","options":[{"group":"g","name":"","options":[{"name":"big","value":"x/b"}]}]}]`,
			"session/set_config_option", `{"configId":"model","sessionId":"s","value":"x/b"}`,
		},
	} {
		p := newPuppet(t, agent.Launch{Model: "Big"})
		p.initialize(`{}`)
		p.answer("session/new", `{"sessionId":"s",`+c.offer+`}`)
		assert.Equal(t, c.params, string(p.answer(c.method, `{}`).Params))
		p.driver()
	}
}

func TestOddLinesNeverHoldUpATurn(t *testing.T) {
	p, d := readyPuppet(t)
	p.write(notification(says("between turns")), request(1, "session/request_permission", asksToRun))
	if got := string(p.read("").Result); !strings.Contains(got, `"optionId":"n"`) {
		t.Errorf("a request outside a turn got %s", got)
	}

	d.Deliver(agent.Prompt{Text: "hi"})
	prompt := p.read("session/prompt")
	for _, method := range []string{"fs/read_text_file", "terminal/create", "_vendor/thing"} {
		p.write(request(2, method, `{}`))
		assert.Equal(t, -32601, p.read("").Error.Code)
	}
	p.write(request(3, "session/request_permission", `7`))
	assert.Equal(t, codeInvalidParams, p.read("").Error.Code)
	p.write(`{"id":1,"result":{}}`, `{"id":99,"result":{}}`, `{"id":null,"error":{"code":-32700}}`, `{"id":4,"method":5}`,
		notification(`{"sessionUpdate":"novel"}`), notification(listsCompress),
		response(prompt, endTurn), response(prompt, endTurn))
	expect(t, d.rest(), "receipt", "silent")
}

func TestPermissionRequestsAreCancelledAfterTheCancel(t *testing.T) {
	p, d := readyPuppet(t)
	d.Deliver(agent.Prompt{Text: "hi"})
	prompt := p.read("session/prompt")
	p.write(request(1, "session/request_permission", asksToRun))
	await[agent.ToolAsks](d)
	d.Interrupt()
	p.read("session/cancel")
	assert.Equal(t, cancelledAnswer, string(p.read("").Result))
	p.write(request(2, "session/request_permission", asksToRun))
	assert.Equal(t, cancelledAnswer, string(p.read("").Result))
	p.write(response(prompt, endTurn))
	expect(t, d.rest(), "interrupted")
}

func TestAnInterruptedCompactionWithholdsThePrompt(t *testing.T) {
	p, d := readyPuppet(t)
	d.Deliver(agent.Prompt{Text: "hi", CompactFirst: true})
	p.write(notification(listsCompress))
	compress := p.read("session/prompt")
	assert.Equal(t, `{"prompt":[{"text":"/compress","type":"text"}],"sessionId":"s"}`, string(compress.Params))
	d.Interrupt()
	p.read("session/cancel")
	p.write(notification(says("Compressing")), response(compress, `{"stopReason":"cancelled","usage":{"totalTokens":9}}`))
	expect(t, d.rest(), "spent 9 tokens 0 µ$", "cancelled: interrupted while the agent compacted its context")
}

func TestAnAttachmentThatTheAgentCannotTake(t *testing.T) {
	_, d := readyPuppet(t)
	d.Deliver(agent.Prompt{Text: "hi", Attachments: []agent.Attachment{{Name: "a.png", MediaType: "image/png"}}})
	expect(t, d.rest(), `attachmentInvalid: this agent takes no image/png attachments, such as "a.png"`)
}

func TestALostConnectionProvesNothing(t *testing.T) {
	p, d := readyPuppet(t)
	d.Deliver(agent.Prompt{Text: "hi"})
	p.read("session/prompt")
	p.socket.Close()
	expect(t, d.rest(), "exited: killed by SIGTERM")
}

func TestAFailedWriteIsUndelivered(t *testing.T) {
	d := start(t, shell(t, shellHandshake("exec <&-")+"sleep 600"))
	d.Deliver(agent.Prompt{Text: "hi"})
	assert.Equal(t, drover.RejectedWriteFailed, await[agent.Undelivered](d).Kind)
	await[agent.Exited](d)
}

func TestAnAgentThatStopsReadingBlocksNoMethod(t *testing.T) {
	d := start(t, shell(t, shellHandshake(":")+`head -c 1 >/dev/null; `+
		`echo '`+notification(`{"sessionUpdate":"notice","severity":"info","title":"stuck"}`)+`'; sleep 600`))
	d.Deliver(agent.Prompt{Text: strings.Repeat("x", 2<<20)})
	await[agent.Notice](d)
	d.Interrupt()
	d.Close()
	assert.Equal(t, drover.RejectedWriteFailed, await[agent.Undelivered](d).Kind)
	await[agent.Exited](d)
}

func TestUsageIsEachTurnsOwn(t *testing.T) {
	p, d := readyPuppet(t)
	// A turn reads the context again, so a count that rises is no sign of a running total.
	for _, tokens := range []int64{4000, 4100, 900} {
		d.Deliver(agent.Prompt{Text: "hi"})
		p.answer("session/prompt", `{"stopReason":"end_turn","usage":{"totalTokens":`+strconv.FormatInt(tokens, 10)+`}}`)
		assert.Equal[agent.Event](t, agent.Receipt{}, d.next())
		assert.Equal[agent.Event](t, agent.Spent{Tokens: tokens}, d.next())
		d.rest()
	}
}
