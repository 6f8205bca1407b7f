package acp

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func scriptedLaunch(t *testing.T) (launch agent.Launch, stateDir string) {
	stateDir = t.TempDir()
	return agent.Launch{Process: selfAs(t, "scripted", "--state", stateDir)}, stateDir
}

func received(t *testing.T, stateDir string) []scripted.Prompt {
	t.Helper()
	prompts, err := scripted.Prompts(stateDir)
	if err != nil {
		t.Fatal(err)
	}
	return prompts
}

func TestScriptedTurns(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	for _, turn := range []struct {
		prompt string
		want   []string
	}{
		{"hi", []string{"receipt", "text echo: ", "text hi", "answered echo: hi"}},
		{"!think\n!garbage\n!flood 1000000\n!pause 1ms\n!say a\n!say b", []string{"receipt", "thinking", "text a", "text \nb", "answered a\nb"}},
		{"!say first\n!tool read a.go\n!say last", []string{
			"receipt", "text first", "start read a.go", "ask read a.go", "end read a.go => ok", "text last", "answered last",
		}},
		{"!run echo no; exit 3", []string{
			"receipt", "start execute echo no; exit 3", "ask execute echo no; exit 3",
			"end execute echo no; exit 3 (failed) => no\nexit status 3", "answered",
		}},
		{"!usage 10 0.25\n!usage 5 0.5", []string{"spent 0 tokens 250000 µ$", "spent 0 tokens 500000 µ$", "receipt", "spent 15 tokens 0 µ$", "silent"}},
		{"!fail 529 Overloaded\n!say cut\n!stop max_tokens\n!stop refusal\n!say done", []string{"receipt", "errored (529 Overloaded)"}},
		{"go on", []string{"receipt", "text cut", "truncated cut"}},
		{"!dance", []string{`providerRejected: "dance" is not a step; use one such as say, run, fail or hang`}},
		{"go on", []string{"receipt", "refused"}},
		{"go on", []string{"receipt", "text done", "answered done"}},
		{"!say bye\n!exit 7", []string{"receipt", "text bye"}},
	} {
		events := d.turn(turn.prompt)
		if exited, ok := events[len(events)-1].(agent.Exited); ok && strings.HasPrefix(exited.Detail, "exit status 7: flood") {
			events = events[:len(events)-1]
		}
		expect(t, events, turn.want...)
	}
	if event, open := <-d.Events(); open {
		t.Errorf("got %v after the exit", event)
	}
	d.Deliver(agent.Prompt{})
	d.Deliver(agent.Prompt{})
	d.Interrupt()
}

func TestScriptFile(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(script, []byte("# greet\nsay Hello.\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	d := start(t, agent.Launch{Process: selfAs(t, "scripted", "--script", script)})
	expect(t, d.turn("please greet me"), "receipt", "text Hello.", "answered Hello.")
}

func TestAScriptAnswersFromThePrompt(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	agenttest.WriteFile(t, script, `
# *
answer tail -n 1
# mute
answer true
# flaky
answer echo lost; echo Overloaded >&2; exit 1
answer cat; echo; echo noise >&2
`)
	d := start(t, agent.Launch{Process: selfAs(t, "scripted", "--script", script, "--ignore-steps")})
	expect(t, d.turn("a * diff\n!important"), "receipt", "text !important", "answered !important")
	expect(t, d.turn("a * mute"), "receipt", "silent")
	expect(t, d.turn("flaky"), "receipt", "errored (0 Overloaded)")
	expect(t, d.turn("continue"), "receipt", "text continue", "answered continue")
}

func TestADeniedCommandDoesNotRun(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	d.Deliver(agent.Prompt{Text: "!run : >denied\n!run echo *"})
	await[agent.ToolAsks](d).Answer(agent.Decision{Reason: "over budget"})
	assert.Equal(t, "over budget", await[agent.ToolEnded](d).Output)
	if err := os.WriteFile(filepath.Join(launch.Process.Dir, "marker"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	await[agent.ToolAsks](d).Answer(agent.Decision{Allow: true})
	expect(t, d.rest(), "end execute echo * => marker\n", "answered Denied: : >denied")
}

func TestALoopOutlastsDenialsAndFailuresButNotACancel(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	round := []string{"spent 0 tokens 10000 µ$", "receipt", "start read a", "end read a => same", "errored (500 no)"}
	expect(t, d.turn("!usage 0 0.01\n!unasked read a => same\n!fail 500 no\n!loop 3"), round...)
	expect(t, d.turn("go on"), round...)

	d.Deliver(agent.Prompt{Text: "!tool edit a\n!loop 1\n!say out"})
	for range 3 {
		ask := await[agent.ToolAsks](d)
		assert.Equal(t, []string{"a"}, ask.Full.Paths)
		ask.Answer(agent.Decision{})
	}
	await[agent.ToolAsks](d)
	d.Interrupt()
	assert.Equal(t, recovery.Interrupted, endOf(t, d.rest()).Kind)
	expect(t, d.turn("go on"), "receipt", "text out", "answered out")

	d.Deliver(agent.Prompt{Text: "!think\n!loop 1"})
	await[agent.Thinking](d)
	d.Interrupt()
	assert.Equal(t, recovery.Interrupted, endOf(t, d.rest()).Kind)
	assert.Equal(t, "answered echo: hi", describe(endOf(t, d.turn("hi"))))
}

func TestInterrupt(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	d.Interrupt()
	for range 50 {
		d.Deliver(agent.Prompt{Text: "!hang\n!await release\n!say done"})
		d.Interrupt()
		d.Interrupt()
		expect(t, d.rest(), "receipt", "interrupted")
	}
	d.Deliver(agent.Prompt{Text: "go on"})
	if err := os.WriteFile(filepath.Join(launch.Process.Dir, "release"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, d.rest(), "receipt", "text done", "answered done")

	d.Deliver(agent.Prompt{Text: "!tool edit a"})
	ask := await[agent.ToolAsks](d)
	d.Interrupt()
	ask.Answer(agent.Decision{Allow: true})
	expect(t, d.rest(), "end edit a (failed) => cancelled", "interrupted")

	d.Deliver(agent.Prompt{Text: "!say stuck\n!freeze"})
	await[agent.Text](d)
	d.Interrupt()
	d.Close()
	expect(t, d.rest(), "exited: killed by SIGTERM")
}

func TestAConversationSurvivesAKill(t *testing.T) {
	launch, stateDir := scriptedLaunch(t)
	first := start(t, launch)
	first.Deliver(agent.Prompt{ID: "m1", Text: "!usage 0 1\n!say working\n!hang\n!usage 0 0.25\n!say done"})
	await[agent.Text](first)
	if err := syscall.Kill(received(t, stateDir)[0].PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	expect(t, first.rest(), "exited: killed by SIGKILL")

	launch.Conversation, launch.Established, launch.Find = first.Greeting().Conversation, true, "m2"
	assert.Equal(t, recovery.Unclear, start(t, launch).Greeting().Evidence)

	launch.Find = "m1"
	second := start(t, launch)
	assert.Equal(t, agent.Greeting{Conversation: launch.Conversation, Version: "1", Resumes: true, Evidence: recovery.Found}, second.Greeting())
	expect(t, second.turn("go on"), "spent 0 tokens 250000 µ$", "receipt", "text done", "answered done")
	assert.Equal(t, 2, len(received(t, stateDir)))
}

func TestAMissingConversation(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	launch.Conversation = "../gone"
	if greeting := start(t, launch).Greeting(); greeting.Conversation == launch.Conversation || greeting.Forgot {
		t.Errorf("an empty conversation did not simply start afresh: %+v", greeting)
	}

	launch.Established = true
	_, err := Adapter{}.Start(t.Context(), launch)
	checkStartError(t, err, drover.RejectedRestartFailed, "session/load")

	launch.Process = selfAs(t, "scripted")
	if greeting := start(t, launch).Greeting(); !greeting.Forgot || greeting.Resumes {
		t.Errorf("an agent without state greets with %+v", greeting)
	}
}

func TestModelCompactionAndAttachmentsReachTheAgent(t *testing.T) {
	launch, stateDir := scriptedLaunch(t)
	launch.Model = "large"
	d := start(t, launch)
	d.Deliver(agent.Prompt{ID: "m1", Text: "!say ok", CompactFirst: true, Attachments: []agent.Attachment{
		{Name: "a.txt", MediaType: "text/plain", Data: []byte("notes")},
		{Name: "b.png", MediaType: "image/png", Data: bytes.Repeat([]byte{1}, 8<<20)},
		{Name: "c.pdf", MediaType: "application/pdf", Data: []byte("%PDF")},
	}})
	expect(t, d.rest(), "receipt", "text ok", "answered ok")

	got := received(t, stateDir)
	id, pid := d.Greeting().Conversation, got[0].PID
	assert.Equal(t, []scripted.Prompt{
		{Conversation: id, PID: pid, Model: "large", Text: "/compact"},
		{Conversation: id, PID: pid, Model: "large", Text: "!say ok", Extras: []scripted.Block{
			{MediaType: "text/plain", Text: "notes"}, {MediaType: "image/png"}, {MediaType: "application/pdf"}, {Text: marker("m1")},
		}},
	}, got)

	launch.Model = "unknown"
	_, err := Adapter{}.Start(t.Context(), launch)
	checkStartError(t, err, drover.RejectedStartFailed, `choosing the model "unknown": there is no such model`)
}

func TestALineTooLongForTheSDK(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	d.Deliver(agent.Prompt{Text: "!big 11000000\n!say ok"})
	if output := await[agent.ToolEnded](d).Output; !strings.Contains(output, "[cut: 11000000 bytes") {
		t.Errorf("the output of %d bytes has no cut mark", len(output))
	}
	expect(t, d.rest(), "text ok", "answered ok")
}

func TestTheScriptedLimitReadsAsOne(t *testing.T) {
	launch, _ := scriptedLaunch(t)
	d := start(t, launch)
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for step, wait := range map[string]time.Duration{"300ms": time.Second, "90s": 90 * time.Second, "50h": 50 * time.Hour} {
		d.Deliver(agent.Prompt{Text: "!limit " + step})
		reading := recovery.Read(await[agent.TurnEnded](d).Report, now, time.UTC)
		assert.Equal(t, drover.FailureUsageLimit, reading.Class)
		assert.Equal(t, now.Add(wait), reading.ResetsAt)
	}
}
