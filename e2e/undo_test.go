package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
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
	status := a.Repo.Run("status", "--short")
	a.exits(0, "run", "-s", "s", "--id", "harmless", "!say Hello.")
	assert.Equal(a, []string(nil), a.remedies())

	run := a.exits(0, "run", "-s", "s", "--id", "reset", "--verify", "rm notes.txt", "!run git reset --hard HEAD")
	assert.Contains(a, run.stderr.String(), "2 files changed", "uncommitted changes to: app.txt.", "no commit has: notes.txt.", "`drover undo reset`")
	assert.Equal(a, []string{"drover undo reset"}, a.remedies())
	assert.Contains(a, a.exits(0, "diff", "reset").stdout.String(), "--- a/app.txt\n", "\n-mine\n", "deleted file mode")
	assert.Contains(a, a.exits(0, "diff", "s", "--stat").stdout.String(), "deleted  notes.txt  +0 -1\n", "2 files")

	// Nothing is undone while a turn works there.
	a.exits(0, "send", "-s", "other", "!hang")
	a.sees("other", `"handover"`)
	assert.Contains(a, a.exits(2, "undo", "reset").stderr.String(), "Session other is still at work")
	a.exits(0, "stop", "other")
	assert.Equal(a, false, a.exists("notes.txt"))

	a.write("notes.txt", "written since\n")
	assert.Contains(a, a.exits(2, "undo", "s").stderr.String(), "collide", "notes.txt", "--force")
	a.killDaemon()
	assert.Contains(a, a.exits(0, "undo", "s", "--force").stdout.String(), "overwritten: notes.txt", "`drover undo s --redo`")
	assert.Equal(a, []any{status, "mine\n", "my notes\n", []string(nil)}, []any{a.Repo.Run("status", "--short"), a.read("app.txt"), a.read("notes.txt"), a.remedies()})
	assert.Contains(a, a.exits(0, "undo", "reset").stdout.String(), "Nothing to undo")
	a.exits(0, "undo", "reset", "--redo")
	assert.Equal(a, []any{"written since\n", []string{"drover undo reset"}}, []any{a.read("notes.txt"), a.remedies()})

	assert.Contains(a, a.exits(2, "undo", "reset", "--keep", "--force").stderr.String(), "neither force nor redo")
	assert.Contains(a, a.exits(0, "report").stdout.String(), "`drover undo reset --keep` accepts it")
	assert.Contains(a, a.exits(0, "undo", "s", "--keep").stdout.String(), "Kept the changes of message reset.")
	assert.Equal(a, []any{"written since\n", []string(nil)}, []any{a.read("notes.txt"), a.remedies()})

	a.exits(0, "run", "--id", "again", "!run rm notes.txt")
	assert.Equal(a, []string{"drover undo again"}, a.remedies())
	a.useScripted("undo.max_age = '1ms'")
	assert.Equal(a, []string(nil), a.remedies())
	a.exits(0, "prune", "--older-than", "30d")
	assert.Contains(a, a.exits(2, "undo", "reset").stderr.String(), "expired")
	assert.Contains(a, a.exits(2, "diff", "nothing").stderr.String(), "No session or message")
}

func TestAMessageDoesNotRunWithoutItsCheckpoint(t *testing.T) {
	a := newWorker(t, "")
	a.write(filepath.Join(a.home, "checkpoints"), "in the way")
	assert.Contains(a, a.exits(3, "run", "!run touch ran").stderr.String(), "no checkpoint of its folder could be saved")
	assert.Equal(a, false, a.exists("ran"))
	assert.NoError(a, os.Remove(filepath.Join(a.home, "checkpoints")))
	a.useScripted("undo.enabled = false")
	a.exits(0, "run", "--id", "unsaved", "!run touch ran")
	assert.Contains(a, a.exits(2, "undo", "unsaved").stderr.String(), "none was taken")
}

func TestAWorktreesWorkIsUndoneByACommitThatTheNextTurnBuildsOn(t *testing.T) {
	a := newWorker(t, "")
	a.exits(0, "run", "--worktree", "-s", "s", "--id", "first", "!run echo one >one")
	a.exits(0, "run", "-s", "s", "--id", "second", "!run echo two >two")
	assert.Equal(a, []drover.FileChange{{Path: "two", Status: drover.FileAdded, Insertions: 1}}, decode[drover.Diff](a.exits(0, "diff", "second", "--json")).Files)
	assert.Contains(a, a.exits(0, "diff", "s").stdout.String(), "+one\n", "+two\n")

	undone := decode[drover.UndoResult](a.exits(0, "undo", "first", "--json"))
	assert.Equal(a, []any{a.Repo.Run("rev-parse", "drover/s"), []string{"app.txt", "two"}}, []any{undone.Commit, a.filesOf("drover/s")})
	a.exits(0, "run", "-s", "s", "--id", "third", "!run ls >listing; echo changed >two")
	assert.Equal(a, "app.txt\nlisting\ntwo", a.Repo.Run("show", "drover/s:listing"))
	assert.Equal(a, 2, len(decode[drover.Diff](a.exits(0, "diff", "third", "--json")).Files))

	assert.Contains(a, a.exits(2, "undo", "second").stderr.String(), "collide", "two")
	a.exits(0, "undo", "s")
	assert.Equal(a, []string{"app.txt"}, a.filesOf("drover/s"))
	a.exits(0, "undo", "s", "--redo")
	assert.Equal(a, []string{"app.txt", "listing", "one", "two"}, a.filesOf("drover/s"))
}

func TestEphemeralKeepsTheOnlyCopyOfRemovedWork(t *testing.T) {
	a := newWorker(t, "")
	a.write("notes.txt", "my notes\n")
	said := a.exits(0, "run", "--ephemeral", "--id", "clean", "!run rm notes.txt").stderr.String()
	kept := regexp.MustCompile(`kept in (\S+), so set DROVER_HOME`).FindStringSubmatch(said)
	if kept == nil {
		t.Fatalf("it does not say where the work is:\n%s", said)
	}
	assert.Equal(a, filepath.Join(a.home, "ephemeral"), filepath.Dir(kept[1]))
	own := a.home
	a.home = kept[1]
	a.exits(0, "undo", "clean")
	assert.Equal(a, "my notes\n", a.read("notes.txt"))
	a.exits(0, "daemon", "stop")
	a.home = own

	// Each is kept for as long as a checkpoint was to last.
	a.useScripted("undo.max_age = '1ms'")
	assert.Contains(a, a.exits(0, "run", "--ephemeral", "!run rm notes.txt").stderr.String(), "kept in")
	a.exits(0, "run", "--ephemeral", "!say Hello.")
	left, _ := filepath.Glob(filepath.Join(own, "ephemeral", "*"))
	assert.Equal(a, []string{kept[1]}, left)
}

func TestEphemeralKeepsItsCheckpointWhenItsDaemonDies(t *testing.T) {
	a := newWorker(t, "")
	a.write("notes.txt", "my notes\n")
	run := a.start("run", "--ephemeral", "--id", "cut", "!run mv notes.txt gone\n!hang")
	a.awaitFile("gone")
	homes, _ := filepath.Glob(filepath.Join(a.home, "ephemeral", "*"))
	assert.Equal(a, 1, len(homes))
	a.home = homes[0]
	a.killDaemon()
	assert.Contains(a, run.ends(5).stderr.String(), "kept in "+homes[0])
	a.exits(0, "cancel", "cut")
	a.exits(0, "undo", "cut")
	assert.Equal(a, "my notes\n", a.read("notes.txt"))
}
