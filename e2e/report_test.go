package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func sessionsOf(messages []drover.Message) string {
	var names []string
	for _, message := range messages {
		names = append(names, message.Session)
	}
	return strings.Join(names, " ")
}

func TestTheReportSaysWhatHappenedAndItsCommandsWork(t *testing.T) {
	a := newWorker(t, "default_agent = 'scripted'\npolicies.careful.rules = [{ action = 'ask', command = 'mkdir' }]")
	assert.Contains(a, a.exits(0, "report").stdout.String(), "Nothing needs you", "no messages")
	assert.Contains(a, a.exits(0, "report", "--json").stdout.String(), `"needs":[],"running":[]`, `"branches":[]`)
	a.refuses(2, []string{"report", "--since", "soon"}, "not a time", "12h")
	a.refuses(2, []string{"report", "--format", "sarif"}, "text, markdown or json")

	a.exits(0, "run", "--worktree", "-s", "done", "Add it\n!usage 1200 0.25\n!fail 529 Overloaded\n!run echo 1 > new\n!say <b>Done</b>, @everyone \x1b[2J# 1")
	a.exits(1, "run", "-s", "mended", "!fail 400 invalid request")
	a.exits(0, "run", "-s", "mended", "--if-busy", "follow-up", "then this")
	a.exits(1, "run", "--id", "broke", "-s", "broken", "!fail 400 invalid request")
	a.exits(4, "run", "-s", "looping", "!tool execute make => no\n!loop 1")
	a.exits(0, "send", "-s", "asking", "--policy", "careful", "!run mkdir made")
	a.sees("asking", `"pending"`)
	a.exits(0, "send", "-s", "busy", "!say working\n!hang")
	a.sees("busy", `"text":"working"`)
	a.exits(0, "send", "-s", "limited", "!limit 3h")
	a.sees("limited", `"usage_limit"`)

	recap := decode[drover.Recap](a.exits(0, "report", "--json"))
	assert.Equal(a, []string{"busy", "limited", "mended done", "looping broken mended"},
		[]string{sessionsOf(recap.Running), sessionsOf(recap.Waiting), sessionsOf(recap.Finished), sessionsOf(recap.Failed)})
	assert.Equal(a, []any{int64(1200), int64(250_000), "drover/done", 1}, []any{recap.Usage.Tokens, recap.Usage.CostMicroUSD, recap.Branches[0].Name, recap.Branches[0].Insertions})
	assert.Equal(a, true, recap.WaitedMs[drover.WaitContinue] > 0 && recap.WaitedMs[drover.WaitApproval] > 0 && recap.Accounts[0].Hold != nil)
	var commands []string
	for _, need := range recap.Needs {
		commands = append(commands, need.Command)
	}
	assert.Equal(a, []string{"drover approve " + string(recap.Needs[0].Approval.ID), "drover resume looping", "drover retry broke"}, commands)

	text, markdown := a.exits(0, "report").stdout.String(), a.exits(0, "report", "--format", "markdown", "--since", "1h").stdout.String()
	for _, report := range []string{text, markdown} {
		assert.Contains(a, report, append(commands, "3 things need you", "1 task: 1 ready · 1 finished · 3 failed · 1 running · 1 waiting", "invalid request", "drover land --ready", "0.25", "1 file, +1 -0")...)
		assert.Equal(a, false, strings.Contains(report, "\x1b"))
	}
	assert.Contains(a, markdown, "&lt;b>Done&lt;/b>, `@everyone`")

	for _, command := range commands {
		a.exits(0, strings.Fields(command)[1:]...)
	}
	recap = decode[drover.Recap](a.exits(0, "report", "--json", "--since", "1ms"))
	for _, need := range recap.Needs {
		assert.Equal(a, false, slices.Contains(commands, need.Command))
	}
	assert.Equal(a, 0, len(recap.Branches))
}

func (u *user) needs() (commands []string) {
	u.Helper()
	for _, need := range decode[drover.Recap](u.exits(0, "report", "--json", "--since", "1ms")).Needs {
		commands = append(commands, need.Command)
	}
	return commands
}

func TestTheReportKeepsWorkThatNeverRan(t *testing.T) {
	u := newUser(t)
	u.useScripted(quickContinues + "default_agent = 'scripted'")
	u.exits(0, "send", "-s", "one", "--id", "first", "!await go\n!answer test -e mended || { echo 400 invalid request >&2; false; }")
	u.exits(0, "send", "-s", "two", "--id", "second", "--after", "first", "then this")
	u.exits(0, "send", "-s", "three", "--id", "third", "--after", "second", "and this")
	u.write("go", "")
	u.exits(3, "wait", "third")
	u.exits(3, "retry", "second")
	assert.Equal(u, []string{"drover retry first", "drover retry second", "drover retry third"}, u.needs())

	u.write("mended", "")
	u.exits(0, "retry", "first")
	u.exits(0, "wait", "first")
	assert.Equal(u, []string{"drover retry second", "drover retry third"}, u.needs())
	u.exits(0, "retry", "second")
	u.exits(0, "close", "three")
	assert.Equal(u, []string(nil), u.needs())
}

func TestTheReportForgetsFixesThatWereApplied(t *testing.T) {
	a := newAuthor(t, cast{})
	a.Repo.Run("switch", "--quiet", "--detach")
	review := a.review(0, "--fix")
	assert.Contains(a, a.exits(0, "report").stdout.String(), "1 thing needs you", "Apply them in "+review.Dir, string(review.Apply))
	a.Paste(string(review.Apply))
	assert.Contains(a, a.exits(0, "report").stdout.String(), "Nothing needs you")
}

func TestCommandsSpeakOfATask(t *testing.T) {
	a := newWorker(t, "default_agent = 'scripted'")
	a.exits(0, "send", "--worktree", "--verify", "true", "-s", "good", "--id", "m1", "Add it\n!usage 1200 0.25\n!run echo 1 > new")
	a.exits(0, "send", "--worktree", "-s", "asks", "Choose\n!say A or B?")
	assert.Contains(a, a.exits(0, "wait", "good").stdout.String(), "ready", "drover land good")
	assert.Contains(a, a.exits(1, "wait", "asks").stdout.String(), "question", "A or B?")
	assert.Contains(a, a.exits(0, "status").stdout.String(), "ready", "checked · $0.25 · drover land --ready", "question", "drover send -s asks")
	for _, command := range [][]string{{"status", "good"}, {"show", "m1"}} {
		assert.Contains(a, a.exits(0, command...).stdout.String(), "ready · 1 file, +1 -0 · checked · $0.25", "drover land good")
	}
	a.exits(0, "land", "good")
	assert.Contains(a, a.exits(0, "log", "good").stdout.String(), "task ready · 1 file", "task landed · 1 file")
}
