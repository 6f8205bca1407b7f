package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAWorktreeKnowsItsTargetAndTheCommitThatPassed(t *testing.T) {
	a := newWorker(t, "")
	base := a.Repo.Head()
	a.Repo.Branch("release")
	a.Repo.Commit("Only on the remote")
	a.Repo.Remote("origin")
	a.Repo.Run("reset", "--hard", base)
	a.Repo.Branch("topic")
	a.Repo.Commit("Only on topic")

	one := a.message(0, "run", "--id", "one", "-s", "one", "--worktree", "--base", "release", "--verify", "test -e one", "!run touch one")
	assert.Contains(a, one.Warning, "lacks 1 commit of origin/release")
	assert.Equal(a, []string{base, one.Branch.Head}, []string{one.Branch.Base, one.Check.Commit})
	two := a.message(0, "run", "--after", "one", "-s", "two", "--verify", "touch made", "!run touch two")
	assert.Equal(a, []string{one.Branch.Head, "", "release"}, []string{two.Branch.Base, two.Check.Commit, a.session("status", "two").Worktree.Onto})
	three := a.message(0, "run", "--after", "one", "-s", "three", "--base", "topic", "!run touch three")
	assert.Equal(a, []string{a.Repo.Head(), "topic"}, []string{three.Branch.Base, a.session("status", "three").Worktree.Onto})
}
