package e2e_test

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestDemo(t *testing.T) {
	u := newUser(t)
	u.program = plainBinary()
	tour := u.exits(0, "demo").stdout.String()
	assert.Equal(u, strings.Count(tour, "denied (loop)"), strings.Count(tour, "denied"))
	assert.Contains(u, tour, "The agent is scripted", "overloaded", "usage limit", "2 continues", "denied (loop)", "drover resume build",
		"F1 is fixed in", "clean", "3 ready to land", "does not fit main, and goes back to its agent")
	_, log, _ := strings.Cut(tour, "$ git log")
	assert.Contains(u, log, "Add VAT to the total", "Charge for shipping", "Write a README", "$(($1 * 120 / 100 + 500))\ngreen\n")
	left, err := os.ReadDir(u.box.Tmp)
	assert.NoError(u, err)
	assert.Equal(u, 0, len(left))
	assert.Equal(u, false, u.daemon().Running)
}

func TestTheAnswerGoesToStdoutAndProgressToStderr(t *testing.T) {
	u := newScriptedUser(t)
	run := u.exits(0, "run", "fix the flaky test\n!say Looking.\n!tool read go.mod\n!usage 1500 0.25\n!say \x1b]0;owned\aFixed \x1b[2Jit.")
	assert.Equal(u, "]0;ownedFixed [2Jit.\n", run.stdout.String())
	assert.Contains(u, run.stderr.String(), "session fix-flaky-test-", "Looking.\n", "› read go.mod\n", "completed", "1.5k tokens", "$0.25", "1 tool call")
	session := decode[drover.Status](u.exits(0, "status", "--json")).Sessions[0].Name
	for _, c := range []*command{run, u.exits(0, "status"), u.exits(0, "status", session), u.exits(0, "log", session), u.exits(0, "log", session, "--json")} {
		if out := c.stdout.String() + c.stderr.String(); strings.ContainsAny(out, "\x1b\a\r") {
			t.Errorf("drover %s let a control character through: %q", c.Args[1], out)
		}
	}
}

func TestPromptsReadTheSameFromEveryKindOfFile(t *testing.T) {
	u := newScriptedUser(t)
	for _, content := range []string{"é\nb", "\xef\xbb\xbfé\r\nb\r\n", "\xff\xfe\xe9\x00\n\x00b\x00"} {
		u.write("prompt.txt", content)
		assert.Equal(u, "echo: é\nb", u.message(0, "run", "-f", "prompt.txt").Text)
	}
	piped := u.command("run", "-")
	piped.Stdin = strings.NewReader("é\r\nb\r\n")
	assert.Equal(u, "echo: é\nb\n", piped.begin().ends(0).stdout.String())
}

func TestIfBusy(t *testing.T) {
	u := newUser(t)
	u.useScripted("continue.first_delay = '1h'")
	u.exits(0, "send", "-s", "s", "--id", "first", "first\n!say working\n!hang")
	u.sees("s", "working")
	assert.Equal(u, drover.AdmissionSessionBusy, u.message(0, "send", "-s", "s", "--id", "queued", "queued\n!fail 529 Overloaded").AdmissionReason)
	assert.Equal(u, drover.DispositionIgnore, u.message(3, "send", "-s", "s", "--if-busy", "drop", "dropped").Disposition)
	u.exits(0, "run", "-s", "s", "--if-busy", "interrupt", "urgent")
	assert.Equal(u, drover.OutcomeStopped, u.message(6, "wait", "first").Outcome)

	u.sees("s", `"waiting"`)
	assert.Contains(u, u.exits(0, "status").stdout.String(), "waiting", "overloaded · continuing at", "1/99")
	assert.Contains(u, u.exits(0, "continue").stdout.String(), "are on", "limit 99", "1/99", "overloaded")
	assert.Contains(u, u.exits(0, "run", "-s", "s", "follow-up").stderr.String(), "behind queued")
	assert.Equal(u, drover.OutcomeCompleted, u.message(0, "wait", "queued").Outcome)
	assert.Equal(u, []string{"first", "urgent", "queued", "continue", "follow-up"}, u.received())
}

func TestAFailurePausesTheQueueAndSaysWhatFreesIt(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "send", "-s", "s", "--id", "bad", "bad\n!await go\n!fail 400 unknown model")
	u.exits(0, "send", "-s", "s", "--id", "good", "good")
	u.write("go", "")
	u.exits(1, "wait", "bad")
	assert.Contains(u, u.exits(124, "wait", "good", "--timeout", "200ms").stderr.String(), "paused since bad ended failed", "drover resume s")
	assert.Contains(u, u.exits(0, "status").stdout.String(), "paused", "unknown model", "drover resume s")

	u.exits(0, "resume", "s")
	both := decode[[]drover.Message](u.exits(1, "wait", "bad", "good", "--json"))
	assert.Equal(u, []drover.Outcome{drover.OutcomeFailed, drover.OutcomeCompleted}, []drover.Outcome{both[0].Outcome, both[1].Outcome})
}

func TestStopAndClose(t *testing.T) {
	u := newScriptedUser(t)
	for verb, want := range map[string][]any{
		"stop": {drover.StopOther, drover.RejectedCancelled}, "close": {drover.StopSessionClosed, drover.RejectedChatClosed},
	} {
		u.exits(0, "send", "-s", verb, "--id", verb+"-1", "!say working\n!freeze")
		u.exits(0, "send", "-s", verb, "--id", verb+"-2", "never")
		u.sees(verb, `"text":"working"`)
		u.exits(0, verb, verb)
		running, queued := u.message(0, "show", verb+"-1"), u.message(3, "wait", verb+"-2")
		assert.Equal(u, drover.OutcomeStopped, running.Outcome)
		assert.Equal(u, want, []any{*running.StopReasonID, queued.Rejection.Kind})
	}
	u.exits(0, "run", "-s", "stop", "again")
	assert.Equal(u, drover.AdmissionSessionClosed, u.message(3, "run", "-s", "close", "again").AdmissionReason)
}

func TestASignalCancelsOnlyTheMessageOfItsRun(t *testing.T) {
	u := newScriptedUser(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		run := u.start("run", "-s", "s", "!tool read marker\n!hang")
		run.await(run.stderr, "› read marker")
		next := u.message(0, "send", "-s", "s", "next")
		assert.NoError(u, run.Process.Signal(signal))
		run.ends(6)
		u.exits(0, "wait", string(next.ID))
	}

	run := u.start("run", "--id", "left", "!tool read marker\n!await go\n!say done")
	run.await(run.stderr, "› read marker")
	assert.NoError(u, run.Process.Signal(syscall.SIGHUP))
	run.ends(-1)
	assert.Equal(u, true, u.message(124, "wait", "left", "--timeout", "50ms").Open())
	u.write("go", "")
	u.exits(0, "wait", "left")
}

func TestContinueLimitAndOff(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "continue", "limit", "2")
	m := u.message(1, "run", strings.Repeat("!stop max_tokens\n", 4))
	assert.Equal(u, []any{2, drover.StopMaxTokens}, []any{m.Continues, *m.StopReasonID})

	u.exits(0, "continue", "off")
	u.exits(0, "daemon", "restart")
	assert.Equal(u, drover.ContinueSettings{Limit: 2, TimesOff: 1}, decode[drover.ContinueSettings](u.exits(0, "continue", "--json")))
	assert.Equal(u, 0, u.message(1, "run", "!fail 529 Overloaded").Continues)
}

func TestLogPrintsOneEventALine(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "-s", "s", "!tool read a\n!say b")
	var types []drover.EventType
	for line := range strings.Lines(u.exits(0, "log", "s", "--json").stdout.String()) {
		var event drover.Event
		assert.NoError(u, json.Unmarshal([]byte(line), &event))
		types = append(types, event.Type)
	}
	assert.Equal(u, []drover.EventType{"admission", "handover", "dispatch", "tool_call", "usage", "tool_decision", "tool_result", "text", "outcome"}, types)
}

func TestExplainNeedsNoDaemon(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "TZ=Europe/Athens")
	for _, c := range [][]string{
		{"You've hit your session limit · resets 3:40pm\n", `{"class":"usage_limit","resetsAt":"2026-12-29T13:40:00Z"}`, "failure", "--now", "2026-12-29T10:00:00Z"},
		{"402 Insufficient Balance", `{"class":"billing","resetsAt":null}`, "failure"},
		{`{"reason":"not_delivered"}`, `{"kind":"notDelivered","category":"undelivered","verdict":null}`, "rejection"},
		{`{"reason":"no"}`, `{"kind":null,"category":"content","verdict":"failure"}`, "rejection"},
	} {
		explain := u.command(append([]string{"explain", "--json"}, c[2:]...)...)
		explain.Stdin = strings.NewReader(c[0])
		assert.Equal(u, c[1]+"\n", explain.begin().ends(0).stdout.String())
	}
	assert.Equal(u, false, u.daemon().Running)
}

func TestCompletion(t *testing.T) {
	u := newScriptedUser(t)
	assert.Contains(u, u.exits(0, "completion", "bash").stdout.String(), "__start_drover")
	assert.Contains(u, u.exits(0, "__complete", "run", "-a", "").stdout.String(), "claude\n", "scripted\n")
	u.exits(0, "__complete", "stop", "")
	assert.Equal(u, false, u.daemon().Running)
	u.exits(0, "run", "-s", "mine", "hello")
	assert.Contains(u, u.exits(0, "__complete", "stop", "").stdout.String(), "mine\t")
}
