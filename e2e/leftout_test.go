package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const madeUpSecret = "made-up-9f8e7d6c5b4a"

func (u *user) needsOfKind(kind drover.NeedKind) (needs []drover.Need) {
	u.Helper()
	for _, need := range u.allNeeds() {
		if need.Kind == kind {
			needs = append(needs, need)
		}
	}
	return needs
}

func TestAnOutcomeNamesWhatIsNotOnTheBranchAndCloseKeepsIt(t *testing.T) {
	a := newWorker(t, "")
	a.Repo.CommitFile(".gitignore", "out/\n")
	a.write(".env", "MY_API_KEY="+madeUpSecret+"\n")
	run := a.exits(0, "run", "--json", "--worktree", "--verify", "test -e out/findings.md",
		"Use "+madeUpSecret+" today\n!run mkdir out && echo found > out/findings.md && echo "+madeUpSecret+" > key.txt && touch good")
	m := decode[drover.Message](run)
	assert.Equal(a, []drover.LeftOut{{Path: "key.txt", Reason: drover.LeftOutSecret, Secret: "$MY_API_KEY"}, {Path: "out/findings.md", Reason: drover.LeftOutIgnored}}, m.LeftOut)
	assert.Contains(a, run.stderr.String(), "will lack your .env", "check passed with files that the branch lacks", "key.txt (holds $MY_API_KEY)", "out/findings.md (ignored)")
	assert.Equal(a, false, strings.Contains(m.Session+m.Title+a.Repo.Run("log", "--all", "--decorate", "--patch"), "9f8e"))

	follower := a.message(0, "run", "--after", string(m.ID), "more")
	assert.Contains(a, follower.Warning, "left out of its branch", "out/findings.md")

	// The commit itself fails the check, and the task's one need tells of both.
	a.exits(1, "wait", m.Session)
	ofTask := func() []drover.Need {
		return slices.DeleteFunc(a.allNeeds(), func(need drover.Need) bool { return need.Session != m.Session })
	}
	assert.Equal(a, 1, len(ofTask()))
	assert.Contains(a, ofTask()[0].Text, "Its check fails on commit", "key.txt (holds $MY_API_KEY)")
	closing := a.exits(0, "close", m.Session)
	kept := a.session("status", m.Session).Worktree.KeptFiles
	assert.Contains(a, closing.stdout.String(), "kept for 14 days in "+kept)
	assert.Equal(a, "found\n", a.read(filepath.Join(kept, "out/findings.md")))
	assert.Equal(a, 0, len(ofTask()))
}

func TestPruneKeepsWhatNoCommitHas(t *testing.T) {
	a := newWorker(t, "")
	a.Repo.CommitFile(".gitignore", "*.md\n")
	a.exits(0, "run", "--worktree", "!run echo found > findings.md")
	report := decode[drover.PruneReport](a.exits(0, "prune", "--idle", "--older-than", "0s", "--json"))
	assert.Equal(a, 1, len(report.KeptFiles))
	assert.Equal(a, "found\n", a.read(filepath.Join(report.KeptFiles[0], "findings.md")))
}

func TestAReviewNeitherShowsNorCommitsASecret(t *testing.T) {
	t.Parallel()
	t.Run("in the person's folder", func(t *testing.T) {
		a := newAuthor(t, cast{})
		a.Repo.Run("reset", "--quiet", "--hard", "main")
		a.write(".env", "TOKEN="+madeUpSecret+"\n")
		a.exits(0, "run", "--review", "echo BUG | tee -a app.txt")
		review := decode[drover.Status](a.exits(0, "status", "--json")).Reviews[0]
		assert.Equal(a, []drover.LeftOut{{Path: ".env", Reason: drover.LeftOutSecret, Secret: "$TOKEN"}}, review.LeftOut)
		assert.Equal(a, []string{"app.txt"}, a.filesOf(string(review.Branch)))
		assert.Equal(a, false, strings.Contains(strings.Join(a.Prompts("*"), ""), madeUpSecret))
	})
	t.Run("in a worktree whose agent committed it", func(t *testing.T) {
		a := newAuthor(t, cast{Reviewer: "clean"})
		a.write(".env", "HOST=made-up.internal\n")
		a.write(".drover.toml", `worktree.setup = 'cp "$DROVER_REPO/.env" .'`)
		m := a.message(0, "run", "--worktree", "git add -f .env && git commit -qm Env && echo two | tee app.txt")
		assert.Contains(a, string(m.StopDetail), "The agent itself committed .env")
		assert.Contains(a, a.exits(0, "review", "-C", m.Dir).stdout.String(), "not reviewed: .env")
		assert.Equal(a, false, strings.Contains(strings.Join(a.Prompts("*"), ""), "made-up.internal"))
	})
	t.Run("that the fixer writes", func(t *testing.T) {
		a := newAuthor(t, cast{Fixer: "echo " + madeUpSecret + " > key.txt; git add key.txt; fix"})
		a.write(".env", "TOKEN="+madeUpSecret+"\n")
		head := a.Repo.Head()
		assert.Contains(a, string(a.review(1, "--fix").Detail), "key.txt (holds $TOKEN")
		assert.Equal(a, head, a.Repo.Head())
	})
}

func TestAReviewsCheckAndFixerHaveTheSetUp(t *testing.T) {
	a := newAuthor(t, cast{})
	a.useCast("worktree.setup = 'touch installed'\n[review]\nangles = ['correctness']\n")
	assert.Equal(a, true, a.review(0, "--fix", "--verify", "test -e installed").Verified)
	assert.Equal(a, []string{"app.txt"}, a.filesOf("feature"))
}
