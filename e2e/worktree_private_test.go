package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAWorktreesBranchIsSharedWithThePerson(t *testing.T) {
	a := newWorker(t, "").confined()
	a.write("app.txt", "stashed\n")
	a.Repo.Run("stash", "--quiet")
	first := a.message(0, "run", "--worktree", "-s", "w", "!run git stash; git stash pop; git diff --quiet feature && touch one")
	assert.Equal(a, 1, first.Branch.Files)
	assert.Contains(a, a.Repo.Run("stash", "list"), "stash@{0}")

	a.Repo.Run("switch", "--quiet", "drover/w")
	a.Repo.CommitFile("mine", "the person's\n")
	a.exits(0, "run", "-s", "w", "!run cp mine two")
	assert.Equal(a, "the person's\n", a.read("two"))

	a.write("two", "uncommitted\n")
	blocked := a.message(1, "run", "-s", "w", "!run echo agent > two")
	assert.Contains(a, string(blocked.StopDetail), "not on drover/w", "in the way (two)", "they are on branch "+blocked.Branch.Name)
	assert.Equal(a, "agent uncommitted\n", a.Repo.Run("show", blocked.Branch.Name+":two")+" "+a.read("two"))
	a.Repo.Run("switch", "--quiet", "--discard-changes", "feature")

	// What is made in the worktree between turns is not lost with it.
	tree := a.Repo.At(first.Dir)
	tree.CommitFile("by-hand", "")
	tree.Write("by-hand", "stashed")
	tree.Run("stash", "--quiet")
	assert.Contains(a, a.exits(0, "close", "w").stdout.String(), "is kept (it has a stash)")
	tree.Run("stash", "drop")
	assert.Equal(a, true, a.session("close", "w").Worktree.Removed)
	assert.Equal(a, []string{"app.txt", "by-hand", "mine", "one", "two"}, a.filesOf("drover/w"))
	a.LeftNothingBut("drover/w")
}

func TestAWorktreeIsPushedByTheDaemon(t *testing.T) {
	a := newWorker(t, "").confined()
	a.refuses(2, []string{"send", "--push", "one"}, "add --worktree")
	a.refuses(2, []string{"send", "--worktree", "--push", "one"}, "no remote", "leave out --push")
	a.exits(0, "run", "--worktree", "-s", "later", "!run touch later")
	a.refuses(2, []string{"send", "-s", "later", "--push", "one"}, "no remote")

	origin := a.Repo.Remote("origin")
	pushed := a.message(0, "run", "--worktree", "--push", "-s", "w", "!run git remote set-url origin /nowhere && touch one")
	assert.Equal(a, []any{true, pushed.Branch.Head}, []any{pushed.Branch.Pushed, origin.Run("rev-parse", "drover/w")})
	assert.Equal(a, a.message(0, "run", "-s", "later", "--push", "!run touch two").Branch.Head, origin.Run("rev-parse", "drover/later"))
}

func TestAWorktreeIsReviewedAndBuiltOnFromInside(t *testing.T) {
	a := newAuthor(t, cast{}).confined()
	a.Repo.Run("checkout", "--quiet", "main")
	dir := a.message(0, "run", "--worktree", "-s", "w", "echo BUG >> app.txt; echo Done.").Dir
	a.review(0, "--fix", "-C", dir)
	assert.Equal(a, "one\nfine one\nfine\n", a.Repo.Run("show", "drover/w:app.txt")+" "+a.read(filepath.Join(dir, "app.txt")))

	a.write(filepath.Join(dir, "app.txt"), "two\nBUG\n")
	aside := string(a.review(0, "--fix", "-C", dir).Branch)
	assert.Equal(a, "two\nfine", a.Repo.Run("show", aside+":app.txt"))
	a.Repo.At(dir).Run("reset", "--quiet", "--hard", aside)

	a.exits(0, "run", "--worktree", "-s", "next", "-C", dir, "touch next; echo Done.")
	a.exits(0, "close", "w")
	a.exits(0, "run", "-s", "next", "cp app.txt copy; echo Done.")
	assert.Equal(a, "two\nfine", a.Repo.Run("show", "drover/next:copy"))
}

func TestAFixerThatCannotCommitConverges(t *testing.T) {
	a := newAuthor(t, cast{Fixer: `mend || tackled "" F1`}).confined()
	a.Repo.Write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
	a.Repo.Run("config", "commit.gpgSign", "true")
	a.Repo.Run("config", "gpg.program", "false")
	review := a.review(0, "--fix", "--verify", "grep -q fine app.txt")
	assert.Equal(a, []any{drover.VerdictClean, a.Repo.Head(), "one\nfine\n"}, []any{review.Verdict, review.Findings[0].FixingCommit, a.read("app.txt")})
	assert.Equal(a, "Fix F1 from review", strings.TrimSpace(a.Repo.Run("log", "-1", "--format=%s")))
	a.LeftNothingBut()
}
