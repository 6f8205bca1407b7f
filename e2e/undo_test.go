package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/drover-sh/drover"
)

func (u *user) remedies() (commands []string) {
	u.Helper()
	for _, need := range decode[drover.Recap](u.exits(0, "report", "--json")).Needs {
		commands = append(commands, need.Command)
	}
	return commands
}

func TestRemovedWorkIsANeedUntilItIsUndone(t *testing.T) {
	a := newWorker(t, "")
	a.write("app.txt", "mine\n")
	a.write("notes.txt", "my notes\n")
	status := a.repo.Run("status", "--short")
	a.exits(0, "run", "-s", "s", "--id", "harmless", "!say Hello.")
	a.equal([]string(nil), a.remedies())

	run := a.exits(0, "run", "-s", "s", "--id", "reset", "--verify", "rm notes.txt", "!run git reset --hard HEAD")
	a.contains(run.stderr.String(), "2 files changed", "uncommitted changes to: app.txt.", "no commit has: notes.txt.", "`drover undo reset`")
	a.equal([]string{"drover undo reset"}, a.remedies())
	a.contains(a.exits(0, "diff", "reset").stdout.String(), "--- a/app.txt\n", "\n-mine\n", "deleted file mode")
	a.contains(a.exits(0, "diff", "s", "--stat").stdout.String(), "deleted  notes.txt  +0 -1\n", "2 files")

	// Nothing is undone while a turn works there.
	a.exits(0, "send", "-s", "other", "!hang")
	a.sees("other", `"handover"`)
	a.contains(a.exits(2, "undo", "reset").stderr.String(), "Session other is still at work")
	a.exits(0, "stop", "other")
	a.equal(false, a.exists("notes.txt"))

	a.write("notes.txt", "written since\n")
	a.contains(a.exits(2, "undo", "s").stderr.String(), "collide", "notes.txt", "--force")
	a.killDaemon()
	a.contains(a.exits(0, "undo", "s", "--force").stdout.String(), "overwritten: notes.txt", "`drover undo s --redo`")
	a.equal([]any{status, "mine\n", "my notes\n", []string(nil)}, []any{a.repo.Run("status", "--short"), a.read("app.txt"), a.read("notes.txt"), a.remedies()})
	a.contains(a.exits(0, "undo", "reset").stdout.String(), "Nothing to undo")
	a.exits(0, "undo", "reset", "--redo")
	a.equal([]any{"written since\n", []string{"drover undo reset"}}, []any{a.read("notes.txt"), a.remedies()})

	a.contains(a.exits(2, "undo", "reset", "--keep", "--force").stderr.String(), "neither force nor redo")
	a.contains(a.exits(0, "report").stdout.String(), "`drover undo reset --keep` accepts it")
	a.contains(a.exits(0, "undo", "s", "--keep").stdout.String(), "Kept the changes of message reset.")
	a.equal([]any{"written since\n", []string(nil)}, []any{a.read("notes.txt"), a.remedies()})

	a.exits(0, "run", "--id", "again", "!run rm notes.txt")
	a.equal([]string{"drover undo again"}, a.remedies())
	a.useScripted("undo.max_age = '1ms'")
	a.equal([]string(nil), a.remedies())
	a.exits(0, "prune", "--older-than", "30d")
	a.contains(a.exits(2, "undo", "reset").stderr.String(), "expired")
	a.contains(a.exits(2, "diff", "nothing").stderr.String(), "No session or message")
}

func TestAMessageDoesNotRunWithoutItsCheckpoint(t *testing.T) {
	a := newWorker(t, "")
	a.write(filepath.Join(a.home, "checkpoints"), "in the way")
	a.contains(a.exits(3, "run", "!run touch ran").stderr.String(), "no checkpoint of its folder could be saved")
	a.equal(false, a.exists("ran"))
	a.must(os.Remove(filepath.Join(a.home, "checkpoints")))
	a.useScripted("undo.enabled = false")
	a.exits(0, "run", "--id", "unsaved", "!run touch ran")
	a.contains(a.exits(2, "undo", "unsaved").stderr.String(), "none was taken")
}

func TestAWorktreesWorkIsUndoneByACommitThatTheNextTurnBuildsOn(t *testing.T) {
	a := newWorker(t, "")
	a.exits(0, "run", "--worktree", "-s", "s", "--id", "first", "!run echo one >one")
	a.exits(0, "run", "-s", "s", "--id", "second", "!run echo two >two")
	a.equal([]drover.FileChange{{Path: "two", Status: drover.FileAdded, Insertions: 1}}, decode[drover.Diff](a.exits(0, "diff", "second", "--json")).Files)
	a.contains(a.exits(0, "diff", "s").stdout.String(), "+one\n", "+two\n")

	undone := decode[drover.UndoResult](a.exits(0, "undo", "first", "--json"))
	a.equal([]any{a.repo.Run("rev-parse", "drover/s"), []string{"app.txt", "two"}}, []any{undone.Commit, a.filesOf("drover/s")})
	a.exits(0, "run", "-s", "s", "--id", "third", "!run ls >listing; echo changed >two")
	a.equal("app.txt\nlisting\ntwo", a.repo.Run("show", "drover/s:listing"))
	a.equal(2, len(decode[drover.Diff](a.exits(0, "diff", "third", "--json")).Files))

	a.contains(a.exits(2, "undo", "second").stderr.String(), "collide", "two")
	a.exits(0, "undo", "s")
	a.equal([]string{"app.txt"}, a.filesOf("drover/s"))
	a.exits(0, "undo", "s", "--redo")
	a.equal([]string{"app.txt", "listing", "one", "two"}, a.filesOf("drover/s"))
}

func TestEphemeralKeepsTheOnlyCopyOfRemovedWork(t *testing.T) {
	a := newWorker(t, "")
	a.write("notes.txt", "my notes\n")
	said := a.exits(0, "run", "--ephemeral", "--id", "clean", "!run rm notes.txt").stderr.String()
	kept := regexp.MustCompile(`kept in (\S+), so set DROVER_HOME`).FindStringSubmatch(said)
	if kept == nil {
		t.Fatalf("it does not say where the work is:\n%s", said)
	}
	a.equal(filepath.Join(a.home, "ephemeral"), filepath.Dir(kept[1]))
	own := a.home
	a.home = kept[1]
	a.exits(0, "undo", "clean")
	a.equal("my notes\n", a.read("notes.txt"))
	a.exits(0, "daemon", "stop")
	a.home = own

	// Each is kept for as long as a checkpoint was to last.
	a.useScripted("undo.max_age = '1ms'")
	a.contains(a.exits(0, "run", "--ephemeral", "!run rm notes.txt").stderr.String(), "kept in")
	a.exits(0, "run", "--ephemeral", "!say Hello.")
	left, _ := filepath.Glob(filepath.Join(own, "ephemeral", "*"))
	a.equal([]string{kept[1]}, left)
}

func TestEphemeralKeepsItsCheckpointWhenItsDaemonDies(t *testing.T) {
	a := newWorker(t, "")
	a.write("notes.txt", "my notes\n")
	run := a.start("run", "--ephemeral", "--id", "cut", "!run mv notes.txt gone\n!hang")
	a.awaitFile("gone")
	homes, _ := filepath.Glob(filepath.Join(a.home, "ephemeral", "*"))
	a.equal(1, len(homes))
	a.home = homes[0]
	a.killDaemon()
	a.contains(run.ends(5).stderr.String(), "kept in "+homes[0])
	a.exits(0, "cancel", "cut")
	a.exits(0, "undo", "cut")
	a.equal("my notes\n", a.read("notes.txt"))
}
