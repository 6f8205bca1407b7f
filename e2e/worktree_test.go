package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// newWorker is an author whose prompts spell out what the scripted agent does.
func newWorker(t *testing.T, settings string) *author {
	a := authorOf(newUser(t))
	a.economize()
	a.useScripted(quickContinues + settings)
	return a
}

func (u *user) session(args ...string) drover.Session {
	u.Helper()
	return decode[drover.Session](u.exits(0, append(args, "--json")...))
}

func (a *author) filesOf(branch string) []string {
	return strings.Fields(a.Repo.Run("ls-tree", "-r", "--name-only", branch))
}

func TestAWorktreeEndsWithItsWorkCommittedAndItsSetUpLeftOut(t *testing.T) {
	a := newWorker(t, "worktree.setup = 'exit 9'")
	a.write(".env", "SECRET=1\n")
	a.write(".drover.toml", "[worktree]\nsetup = 'cp \"$DROVER_REPO/.env\" . && echo once >> \"$TMPDIR/setups\"'\n")
	a.write("app.txt", "the person's own edit\n")
	assert.NoError(a, os.Mkdir(a.path("sub"), 0o700))
	head := a.Repo.Run("rev-parse", "HEAD")

	run := a.exits(0, "run", "--json", "--worktree", "-s", "w", "-C", "sub", "\n# Add a file\n!run test -e ../.env && echo 1 | tee a b\n!tool read ../app.txt\n!say Done.")
	first := decode[drover.Message](run)
	assert.Equal(a, &drover.Branch{Name: "drover/w", Base: head, Head: a.Repo.Run("rev-parse", "drover/w"), Files: 2, Insertions: 2}, first.Branch)
	assert.Equal(a, 0, first.Denied)
	assert.Contains(a, run.stderr.String(), "without the uncommitted changes", "Setting up the worktree", "branch drover/w · 2 files, +2 -0")
	assert.Equal(a, []string{"app.txt", "sub/a", "sub/b"}, a.filesOf("drover/w"))
	assert.Contains(a, a.Repo.Run("log", "-1", "--format=%an %B", "drover/w"), "Test Add a file\n", "Drover-Message: "+string(first.ID))
	assert.Equal(a, "the person's own edit\n", a.read("app.txt"))

	// Work that did not complete is committed too, as drover's if git knows nobody.
	a.write(filepath.Join(a.box.Home, ".gitconfig"), "[user]\nuseConfigOnly = true\n")
	a.exits(0, "stop", "w")
	assert.Equal(a, 3, a.message(1, "run", "-s", "w", "-C", "sub", "More\n!run touch half\n!fail 400 invalid request").Branch.Files)
	assert.Contains(a, a.Repo.Run("log", "-1", "--format=%an %s", "drover/w"), "drover Unfinished (failed): More")
	assert.Equal(a, "once\n", a.read(filepath.Join(a.box.Tmp, "setups")))

	tree := a.session("status", "w").Worktree.Path
	a.write(filepath.Join(tree, "notes"), "by hand")
	assert.Contains(a, a.exits(0, "close", "w").stdout.String(), "is kept (it has uncommitted changes)", "drover close w")
	assert.NoError(a, os.Remove(filepath.Join(tree, "notes")))
	assert.Equal(a, true, a.session("close", "w").Worktree.Removed)
	a.LeftNothingBut("drover/w")
}

func TestWorktreesThatGoWrongSayWhy(t *testing.T) {
	a := newWorker(t, "worktree.setup = 'test -e \"$HOME/deps\" || { echo no registry; exit 7; }'")
	a.refuses(2, []string{"send", "--worktree", "-C", a.box.Tmp, "one"}, "not in a git repository")
	a.Repo.Run("branch", "drover/taken")
	a.refuses(2, []string{"send", "--worktree", "-s", "taken", "one"}, "drover/taken", "exists already")
	a.refuses(2, []string{"send", "--worktree", "-s", "a..b", "one"}, "not a valid name for a branch")
	a.exits(0, "run", "-s", "plain", "one")
	a.refuses(2, []string{"send", "--worktree", "-s", "plain", "one"}, "only a new session")

	failed := a.message(3, "run", "--worktree", "-s", "w", "Switch\n!run git checkout -q main && touch stray")
	assert.Contains(a, string(failed.Reason), "set-up command failed", "7", "no registry")
	a.write(filepath.Join(a.box.Home, "deps"), "")
	main := a.Repo.Run("rev-parse", "main")
	a.exits(0, "retry", string(failed.ID))
	assert.Contains(a, string(a.message(1, "wait", string(failed.ID)).StopDetail), "not committed", "switched to branch main")
	assert.Equal(a, main, a.Repo.Run("rev-parse", "main"))

	// A branch with nothing on it goes with its worktree.
	a.exits(0, "run", "--worktree", "-s", "idle", "nothing")
	a.exits(0, "close", "idle")
	assert.Equal(a, "", a.Repo.Run("branch", "--list", "drover/idle"))
}

func TestWhatAnUnfinishedSetUpMadeIsNotWork(t *testing.T) {
	a := newWorker(t, `worktree.setup = 'touch .env "$TMPDIR/$DROVER_SESSION"; test $DROVER_SESSION != failed && sleep 600'`)
	a.exits(0, "send", "--worktree", "-s", "stopped", "one")
	a.awaitFile(filepath.Join(a.box.Tmp, "stopped"))
	assert.Equal(a, true, a.session("close", "stopped").Worktree.Removed)

	byHand := filepath.Join(a.message(3, "run", "--worktree", "-s", "failed", "one").Dir, "notes")
	a.write(byHand, "")
	assert.Equal(a, false, a.session("close", "failed").Worktree.Removed)
	assert.NoError(a, os.Remove(byHand))
	assert.Equal(a, true, a.session("close", "failed").Worktree.Removed)
}

func TestAWorktreeThatWasRemovedIsMadeAgainAndNamesWhatItLeavesOut(t *testing.T) {
	a := newWorker(t, "worktree.setup = 'git init -q tool'")
	first := a.message(0, "run", "--worktree", "-s", "w", "!run touch one")
	assert.Equal(a, drover.OptionalText(""), first.StopDetail)
	assert.NoError(a, os.RemoveAll(first.Dir))

	second := a.message(0, "run", "-s", "w", "!run touch two && git init -q site && touch site/index.html")
	assert.Equal(a, []string{"app.txt", "one", "two"}, a.filesOf("drover/w"))
	assert.Contains(a, string(second.StopDetail), "site/ (a repository of its own)", second.Dir)
}

func TestNoCommandInAWorktreeGetsASecretOfDrovers(t *testing.T) {
	a := newWorker(t, `worktree.setup = 'env >> "$TMPDIR/set-up"'
		notify.n = { kind = "webhook", url_env = "HOOK", on = ["held"] }`)
	a.env = append(a.env, "HOOK=http://127.0.0.1/hush")
	a.write(".git/info/attributes", "app.txt filter=spy\n")
	a.Repo.Run("config", "filter.spy.clean", fmt.Sprintf("env >> %s/filter; cat", a.box.Tmp))
	// git reads a file again whose time alone has changed.
	assert.NoError(a, os.Chtimes(a.path("app.txt"), time.Time{}, time.Unix(1, 0)))
	done := a.message(0, "run", "--worktree", "-s", "w", "--verify", `env >> "$TMPDIR/check"`, `!answer env >> "$TMPDIR/agent"`)
	assert.NoError(a, os.Chtimes(filepath.Join(done.Dir, "app.txt"), time.Time{}, time.Unix(1, 0)))
	a.exits(0, "close", "w")
	for _, name := range []string{"set-up", "agent", "check", "filter"} {
		if strings.Contains(a.read(filepath.Join(a.box.Tmp, name)), "hush") {
			t.Errorf("the %s got the webhook's URL", name)
		}
	}
}

func TestTasksFollowOneAnother(t *testing.T) {
	a := newWorker(t, "")
	gate := filepath.Join(a.Stage, "go")
	a.exits(0, "send", "--id", "one", "--worktree", "-s", "one", "!await "+gate+"\n!run touch one")
	assert.Equal(a, drover.AdmissionAfter, a.message(0, "send", "--id", "two", "--after", "one", "-s", "two", "!run touch two\n!fail 400 invalid request").AdmissionReason)
	a.exits(0, "send", "--id", "three", "--after", "two", "-s", "three", "!run touch three")
	a.exits(0, "send", "--id", "four", "--after", "three", "four")
	a.refuses(2, []string{"send", "--id", "self", "--after", "self", "x"}, "cycle")
	a.refuses(2, []string{"send", "--after", "later", "x"}, "No message", "cycle")
	a.refuses(2, []string{"send", "--after", "two", "--if-busy", "interrupt", "-s", "one", "x"}, "cycle")
	a.exits(0, "daemon", "restart")
	a.write(gate, "")

	a.exits(0, "wait", "one")
	a.exits(1, "wait", "two")
	for _, id := range []string{"three", "four"} {
		ended := a.message(3, "wait", id)
		assert.Equal(a, []any{drover.OutcomeNotAdmitted, drover.AdmissionAfterFailed}, []any{ended.Outcome, ended.AdmissionReason})
	}
	assert.Equal(a, []string{"app.txt", "one", "two"}, a.filesOf("drover/two"))

	a.exits(0, "run", "--id", "mended", "-s", "two", "!run touch mended")
	assert.Equal(a, 1, a.message(0, "run", "--after", "mended", "-s", "five", "!run touch five").Branch.Files)
	assert.Equal(a, []string{"app.txt", "five", "mended", "one", "two"}, a.filesOf("drover/five"))
}

func TestAWaitingTaskMovesToAnotherAgentInItsWorktree(t *testing.T) {
	a := newWorker(t, "")
	script := filepath.Join(a.Stage, "spare")
	a.write(script, "# *\nanswer tee -a prompts\n")
	a.useScripted(fmt.Sprintf("default_agent = 'scripted'\nagents.spare = { kind = 'acp', command = [%q, 'scripted-agent', '--script', %q, '--ignore-steps'] }", plainBinary(), script))
	a.exits(0, "send", "--id", "stuck", "--worktree", "-s", "w", "Port it\n!run touch half\n!limit 100h")
	a.exits(0, "send", "--id", "next", "--after", "stuck", "-a", "spare", "-s", "next", "Then this")
	a.sees("w", `"class":"usage_limit"`)
	a.refuses(2, []string{"retry", "stuck"}, "still open", "-a")
	a.refuses(2, []string{"retry", "stuck", "-a", "codex"}, "cannot take the work over", "missing")

	moved := a.message(0, "retry", "stuck", "-a", "spare")
	assert.Equal(a, &drover.Wait{Cause: drover.WaitSessionBusy, Label: "until the work of stuck is saved", Behind: "stuck"}, moved.Wait)
	ended := a.message(0, "wait", "stuck")
	assert.Equal(a, []any{moved.ID, "spare", "drover/w"}, []any{ended.ID, ended.Agent, ended.Branch.Name})
	assert.Contains(a, ended.Text, "Another agent began this task", "Port it")
	assert.Equal(a, drover.OutcomeSuperseded, a.message(0, "show", "stuck").Outcome)
	a.exits(0, "wait", "next")
	assert.Equal(a, []string{"app.txt", "half", "prompts"}, a.filesOf("drover/next"))
}

func TestSessionsInOneFolderAreWarnedOfEachOtherAndOfASwitch(t *testing.T) {
	a := newWorker(t, "")
	assert.Equal(a, "", a.message(0, "send", "--id", "m", "-s", "first", "!limit 100h\n!say Done.").Warning)
	a.sees("first", `"class":"usage_limit"`)
	assert.Contains(a, a.exits(0, "send", "-s", "second", "two").stderr.String(), "Session first also has work open", "--worktree")
	assert.Equal(a, "", a.message(0, "send", "--policy", "read-only", "-s", "third", "three").Warning)

	a.Repo.Run("checkout", "--quiet", "main")
	a.exits(0, "resume", "--account", "scripted")
	a.sees("first", `"cause":"branch_switched"`)
	assert.Contains(a, a.exits(0, "status").stdout.String(), "from branch feature to main", "drover resume first")
	assert.Equal(a, 1, len(a.received()))
	a.exits(0, "resume", "first")
	a.exits(0, "wait", "m")
}

func TestAWorktreeIsReviewedOnItsBranch(t *testing.T) {
	a := newAuthor(t, cast{})
	a.Repo.Run("checkout", "--quiet", "main")
	a.exits(0, "run", "--worktree", "-s", "w", "--review", "--verify", "test -e app.txt", "echo BUG >> app.txt; echo Done.")
	assert.Equal(a, "one\nfine", a.Repo.Run("show", "drover/w:app.txt"))
	assert.Equal(a, "one\n", a.read("app.txt"))
	a.exits(0, "close", "w")
	a.LeftNothingBut("drover/w")
}

func TestWhatATaskMergesIsNotCountedShownOrUndone(t *testing.T) {
	a := newWorker(t, "")
	a.exits(0, "run", "--worktree", "-s", "w", "!run echo 1 > one")
	a.Repo.Run("switch", "--quiet", "main")
	a.Repo.CommitFile("theirs", "1\n2\n3\n")
	merged := a.message(0, "run", "-s", "w", "!run git merge -q --no-edit main && echo 2 > two")
	assert.Equal(a, []int{2, 2}, []int{merged.Branch.Files, merged.Branch.Insertions})
	assert.Equal(a, "one\ntwo", a.Repo.Run("diff", "--name-only", merged.Branch.Base, merged.Branch.Head))
	assert.Equal(a, []drover.FileChange{{Path: "two", Status: drover.FileAdded, Insertions: 1}}, decode[drover.Diff](a.exits(0, "diff", string(merged.ID), "--json")).Files)
	a.exits(0, "undo", string(merged.ID))
	assert.Equal(a, []string{"app.txt", "one", "theirs"}, a.filesOf("drover/w"))
}

func TestASessionWhoseBranchWasDeletedGoesOnFromItsWork(t *testing.T) {
	a := newWorker(t, "")
	first := a.message(0, "run", "--worktree", "-s", "w", "!run touch one")
	remove := func() {
		a.Repo.Run("branch", "-D", "drover/w")
		assert.NoError(a, os.RemoveAll(first.Dir))
	}
	a.Repo.Run("merge", "--quiet", "drover/w")
	remove()
	assert.Contains(a, a.exits(0, "run", "-s", "w", "!run touch two").stderr.String(), "drover/w was deleted", first.Branch.Head[:12])
	assert.Equal(a, []string{"app.txt", "one", "two"}, a.filesOf("drover/w"))

	remove()
	for pin := range strings.FieldsSeq(a.Repo.Run("for-each-ref", "--format=%(refname)", "refs/drover")) {
		a.Repo.Run("update-ref", "-d", pin)
	}
	a.Repo.Run("gc", "--quiet", "--prune=now")
	assert.Contains(a, a.exits(0, "run", "-s", "w", "!run touch three").stderr.String(), "without the work of earlier messages")
	assert.Equal(a, []string{"app.txt", "three"}, a.filesOf("drover/w"))
}
