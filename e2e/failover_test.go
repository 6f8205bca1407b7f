package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestCodexFinishesATaskThatMeetsAWeeklyLimitOnClaudeCode(t *testing.T) {
	u, _ := claudeCLI(sandbox.Subscription).newUser(t, func(r modelapi.Request) modelapi.Reply {
		switch results := len(r.ToolResults()); {
		case r.Count("Now write both") == 0:
			return modelapi.Text("Understood.")
		case results == 0:
			return modelapi.Blocks(modelapi.Text("The first is easy."), modelapi.Shell("echo claude > first.txt"))
		case results == 1:
			return modelapi.ToolCall("TaskCreate", map[string]string{"subject": "Write second.txt last", "description": "It is the hard one."})
		}
		return modelapi.UsageLimit(time.Now().Add(5 * 24 * time.Hour))
	})
	codex := modelapi.Start(t, modelapi.Sequence(modelapi.Shell("echo codex > second.txt"), modelapi.Text("Both are there.")))
	u.box.Link(t, "codex", sandbox.Codex(t))
	u.env, u.program = append(u.env, u.box.CodexEnv(t, codex.URL)...), plainBinary()
	u.configure(quickContinues + "agents.claude.fallback = ['gemini', 'codex']\n")
	a := authorOf(u)

	a.exits(0, "run", "-s", "both", "--worktree", "Files here are in lower case.")
	done := a.message(0, "run", "-s", "both", "--verify", "test -s first.txt -a -s second.txt", "Now write both files.")
	assert.Equal(a, []any{"codex", []string{"claude"}, true, "Both are there."}, []any{done.Agent, done.MovedFrom, done.Check.Passed, done.Text})
	assert.Contains(a, string(done.StopDetail), "is by claude, and the rest is by codex")
	assert.Contains(a, strings.Join(codex.Requests()[0].UserTexts(), "\n"),
		"Now write both files.", "Files here are in lower case.", "The first is easy.", "Write second.txt last", "first.txt +1 -0")
	assert.Equal(a, []any{drover.TaskReady, 2}, []any{a.task("both").State, a.task("both").Files})
	assert.Contains(a, a.exits(0, "log", "both").stdout.String(), "cannot move to gemini")
}

// withSpare adds the agent spare, which follows a script whatever it is asked, as the scripted agent's fallback.
func withSpare(u *user, script, own string) (table string) {
	path := filepath.Join(u.TempDir(), "spare")
	u.write(path, script)
	return fmt.Sprintf("[agents.spare]\nkind = 'acp'\ncommand = [%q, 'scripted-agent', '--ignore-steps', '--script', %q]\n"+
		"[agents.scripted]\nkind = 'acp'\nfallback = 'spare'\ncommand = [%[1]q, 'scripted-agent', %[3]s]\n", plainBinary(), path, own)
}

func TestWorkMovesOnlyIfItsWaitIsLongOrNeedsAPerson(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		step, agent string
		flags       []string
	}{
		"a short limit":            {step: "limit 1s", agent: "scripted"},
		"a long one":               {step: "limit 31m", agent: "spare"},
		"one beyond max_wait":      {step: "limit 2400h", agent: "spare"},
		"one beyond the deadline":  {step: "limit 20m", agent: "spare", flags: []string{"--deadline", "10m"}},
		"a login that has run out": {step: "fail 401 Invalid API key", agent: "spare"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.economize()
			u.configure("default_agent = 'scripted'\n" + quickContinues + withSpare(u, "# *\nsay Done.\n", ""))
			assert.Equal(u, c.agent, u.message(0, append([]string{"run", "!" + c.step + "\n!say Done."}, c.flags...)...).Agent)
			if name == "a long one" {
				assert.Contains(u, string(u.message(0, "run", "!say Next.").StopDetail), "from scripted to spare before any work was done")
			}
		})
	}
}

func TestMovedWorkKeepsItsTermsAndWhatItHasSpent(t *testing.T) {
	u := newUser(t)
	u.configure("default_agent = 'scripted'\n" + quickContinues + withSpare(u, "# *\nusage 0 0.5\nhang\n", ""))
	halted := u.message(4, "run", "--max-cost", "1", "--policy", "read-only", "!usage 0 0.6\n!limit 100h")
	assert.Equal(u, []any{"spare", "read-only", drover.Actor("fallback")}, []any{halted.Agent, halted.Policy, halted.Sender})
	assert.Contains(u, string(halted.StopDetail), "$1.10")
}

func TestAReviewMovesToo(t *testing.T) {
	a := authorOf(newUser(t))
	a.economize()
	limited := filepath.Join(a.TempDir(), "limited")
	a.write(limited, "# *\nlimit 100h\n")
	a.configure("default_agent = 'scripted'\nreview.angles = ['correctness']\n" + quickContinues +
		withSpare(a.user, "# *\nsay {\"verdict\":\"clean\",\"findings\":[]}\n", fmt.Sprintf("'--ignore-steps', '--script', %q", limited)))
	review := a.review(0)
	assert.Equal(a, []any{drover.VerdictClean, "spare"}, []any{review.Verdict, review.Workers[0].Agent})
}

func TestWorkMovesFromAnAgentThatIsNotSignedIn(t *testing.T) {
	u, _ := claudeCLI(sandbox.NoLogin).newUser(t, modelapi.Sequence(modelapi.Text("Unused.")))
	u.economize()
	u.useScripted("agents.claude.fallback = 'scripted'")
	assert.Equal(u, []string{"claude"}, u.message(0, "run", "Hello").MovedFrom)
}
