package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// refuses checks for an exit code and one line that has all the words.
func (u *user) refuses(code int, args []string, words ...string) {
	u.Helper()
	c := u.exits(code, args...)
	assert.Contains(u, c.stderr.String(), words...)
	if strings.Count(c.stderr.String(), "\n") != 1 || c.stdout.String() != "" {
		u.Errorf("drover %q should print one line, on stderr:\n%s%s", args, c.stdout, c.stderr)
	}
}

func TestBadInputGetsOneSentence(t *testing.T) {
	u := newScriptedUser(t)
	u.write("blank.txt", " \r\n")
	u.write("latin1.txt", "caf\xe9")
	u.write("huge.txt", strings.Repeat("x", drover.MaxPromptBytes+1))
	u.write("program.bin", "\x7fELF\x00\x00")
	u.exits(0, "run", "-s", "s", "--id", "used", "hello")

	for _, c := range []struct {
		code int
		args string
		want string
	}{
		{3, "run -a claude hi", "CLI is missing|claude|install it"},
		{3, "send -C nowhere hi", "folder is missing|nowhere|create it"},
		{3, "run -f blank.txt", "prompt is empty|say what"},
		{3, "run --attach gone.png hi", "cannot be read|gone.png|check its path"},
		{3, "send --attach program.bin hi", "program.bin is not|leave it out"},
		{3, "send --id used other", "already used|new id"},
		{2, "run", "no prompt|-f FILE"},
		{2, "run fix the test", "3 arguments|quotes"},
		{2, "run -f gone.txt", "gone.txt|check the path"},
		{2, "run -f latin1.txt", "latin1.txt|line 1|UTF-8"},
		{2, "run -f huge.txt", "4 MiB|in a file"},
		{2, "run -a scriptd hi", "scriptd|scripted"},
		{2, "run -s s -a claude hi", "belongs to agent scripted|another session"},
		{2, "run -s s -C / hi", "works in|another session"},
		{2, "run -s a/b hi", "not valid|letters"},
		{2, "run --if-busy later hi", "later|follow-up"},
		{2, "run --timeout 5 hi", "--timeout|unit"},
		{2, "run --nope hi", "--nope|--help"},
		{2, "wait nothing", "No message|drover status"},
		{2, "log nothing", "no session|drover status"},
		{2, "retry used", "completed|new message"},
		{2, "resume", "SESSION|--account"},
		{2, "continue limit 0", "1 to 999"},
		{2, "continue limit 1000", "1 to 999"},
		{2, "continue limit 1.5", "1 to 999"},
		{2, "continue maybe", "on, off or limit"},
		{2, "explain rejection", "empty|pipe in"},
		{2, "daemon nap", "nap|--help"},
		{2, "stauts", "stauts|status"},
	} {
		u.refuses(c.code, strings.Fields(c.args), strings.Split(c.want, "|")...)
	}
	assert.Equal(u, []string{"hello"}, u.received())
	assert.Equal(u, 1, len(decode[drover.Status](u.exits(0, "status", "--json")).Sessions))
}

func TestAConfigTypoIsRefusedUntilItIsMended(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "send", "--id", "running", "!await go\n!say done")
	u.useScripted("\nmax_parallels = 2")
	u.refuses(2, []string{"send", "hi"}, "config.toml:2:", "max_parallels", "max_parallel")
	u.exits(2, "doctor")
	u.write("go", "")
	u.exits(0, "wait", "running")

	u.useScripted("max_parallel = 2")
	u.exits(0, "run", "hi")
}

func TestARejectedMessageIsRetriedUnderANewID(t *testing.T) {
	u := newUser(t)
	agent := filepath.Join(u.box.Bin, "mine")
	u.configure("agents.mine = { kind = 'acp', command = ['mine'] }")
	script := func(body string) { assert.NoError(u, os.WriteFile(agent, []byte("#!/bin/sh\n"+body), 0o700)) }

	assert.Equal(u, drover.RejectedCLIMissing, u.message(3, "run", "--id", "m", "hello").Rejection.Kind)
	script("echo 'bad flag' >&2; exit 7")
	u.exits(0, "retry", "m")
	second := u.message(3, "wait", "m")
	assert.Equal(u, drover.RejectedProviderStartFailed, second.Rejection.Kind)
	assert.Contains(u, string(second.Reason), "bad flag")

	script(fmt.Sprintf("exec %q scripted-agent", binary()))
	u.exits(0, "retry", "m")
	third := u.message(0, "wait", "m")
	assert.Equal(u, []any{drover.OriginRetry, second.ID, "echo: hello"}, []any{third.Origin, third.RetryOf, third.Text})
	assert.Equal(u, drover.OutcomeRejected, u.message(0, "show", "m").Outcome)
}
