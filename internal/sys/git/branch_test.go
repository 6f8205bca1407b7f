package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// withFix returns main at from, and a commit to that changes a.txt and c.txt, and adds new.log.
func withFix(t *testing.T) (dir *gittest.Repo, repo *git.Repo, from, to string) {
	t.Helper()
	dir, repo = start(t)
	dir.Write("b.txt", "b\n")
	from = dir.CommitFile("c.txt", "c\n")
	dir.Branch("fix")
	dir.Write("a.txt", "fixed\n")
	dir.Write("c.txt", "fixed\n")
	to = dir.CommitFile("new.log", "new\n")
	dir.Run("switch", "main")
	return dir, repo, from, to
}

// interrupted leaves the note of a fast-forward to the fix that was killed.
func interrupted(dir *gittest.Repo) {
	dir.Write(".git/drover-merge", dir.Run("rev-parse", "fix"))
}

func TestSetAndDeleteBranch(t *testing.T) {
	dir, repo, from, to := withFix(t)
	ctx, aside := t.Context(), dir.Commit("aside")
	for _, commit := range []string{from, from, to, from} {
		assert.NoError(t, repo.SetBranch(ctx, "drover/x", commit))
	}
	fails(t, repo.SetBranch(ctx, "drover/x", aside), git.ErrMoved)
	fails(t, repo.DeleteBranch(ctx, "drover/x", from), git.ErrMoved)
	assert.NoError(t, repo.DeleteBranch(ctx, "drover", to))
	assert.Equal(t, to, dir.Run("rev-parse", "drover/x"))
	for range 2 {
		assert.NoError(t, repo.DeleteBranch(ctx, "drover/x", to))
	}
	fails(t, repo.DeleteBranch(ctx, "main", aside), git.ErrRefused)
	for _, name := range []string{"", "-D", "HEAD", "a b", "a..b", "*", "@{-1}"} {
		fails(t, repo.SetBranch(ctx, name, to), nil, "not a valid name")
	}
	assert.Equal(t, "fix\nmain", dir.Run("branch", "--format=%(refname:short)"))
}

func TestFastForwardKeepsOtherWork(t *testing.T) {
	dir, _, from, to := withFix(t)
	other := dir.At(gittest.TempDir(t))
	dir.Run("worktree", "add", "--detach", other.Dir)
	dir.Run("config", "branch.main.mergeOptions", "--no-ff --strategy=ours")
	dir.Run("config", "--global", "--remove-section", "user")
	dir.Write("b.txt", "staged\n")
	dir.Run("add", "b.txt")
	dir.Write("b.txt", "edited\n")
	for range 2 {
		assert.NoError(t, open(t, other).FastForward(t.Context(), "main", from, to))
		assert.Equal(t, to, dir.Head())
		assert.Equal(t, "MM b.txt", dir.Run("status", "--short"))
		assert.Equal(t, "fixed\n", dir.Read("a.txt"))
	}
}

func TestFastForwardOfABranchThatIsNotCheckedOut(t *testing.T) {
	dir, repo, from, to := withFix(t)
	ctx := t.Context()
	dir.Run("branch", "idle")
	dir.Run("switch", "--detach")
	aside := dir.Commit("aside")
	dir.Run("branch", "moved")
	assert.NoError(t, repo.FastForward(ctx, "idle", from, to))
	assert.NoError(t, repo.FastForward(ctx, "idle", from+"~", from))
	fails(t, repo.FastForward(ctx, "moved", from, to), git.ErrMoved)
	fails(t, repo.FastForward(ctx, "gone", from, to), git.ErrMoved)
	fails(t, repo.FastForward(ctx, "moved", aside, to), git.ErrRefused)
	assert.Equal(t, to+"\n"+aside, dir.Run("rev-parse", "idle", "moved"))
}

func TestFastForwardIsRefused(t *testing.T) {
	for name, prepare := range map[string]func(*gittest.Repo){
		"edit":      func(dir *gittest.Repo) { dir.Write("a.txt", "mine\n") },
		"untracked": func(dir *gittest.Repo) { dir.Write("new.log", "mine\n") },
		"ignored": func(dir *gittest.Repo) {
			dir.Write(".git/info/exclude", "*.log\n")
			dir.Write("new.log", "mine\n")
		},
		"ignored folder": func(dir *gittest.Repo) {
			dir.Write(".git/info/exclude", "*.log\n")
			dir.Write("new.log/mine", "mine\n")
		},
		"staged under the fix": func(dir *gittest.Repo) {
			interrupted(dir)
			dir.Write("a.txt", "mine\n")
			dir.Run("add", "a.txt")
			dir.Write("a.txt", "fixed\n")
		},
		"edits since a kill": func(dir *gittest.Repo) {
			interrupted(dir)
			dir.Write("a.txt", "fixed\nand mine\n")
			dir.Write("c.txt", "mine\n")
		},
		"deleted": func(dir *gittest.Repo) { assert.NoError(t, os.Remove(filepath.Join(dir.Dir, "a.txt"))) },
		"emptied": func(dir *gittest.Repo) { dir.Write("a.txt", "") },
		"rebase":  func(dir *gittest.Repo) { _, _ = dir.Try("rebase", "--exec", "false", "HEAD~") },
		"merge":   func(dir *gittest.Repo) { dir.Run("merge", "--no-ff", "--no-commit", "fix") },
	} {
		t.Run(name, func(t *testing.T) {
			dir, repo, from, to := withFix(t)
			dir.Run("config", "merge.autoStash", "true")
			prepare(dir)
			state := func() string {
				return dir.Run("status", "--short", "--ignored") + dir.Run("diff") + dir.Run("ls-files", "--stage") + dir.Run("for-each-ref")
			}
			before := state()
			fails(t, repo.FastForward(t.Context(), "main", from, to), git.ErrRefused)
			assert.Equal(t, before, state())
		})
	}
}

func TestFastForwardTakesUpAnInterruptedOne(t *testing.T) {
	for name, interrupt := range map[string]func(*gittest.Repo){
		"among the files": func(dir *gittest.Repo) {
			dir.Write("a.txt", "fixed\n")
			dir.Write("new.log", "new\n")
			assert.NoError(t, os.Remove(filepath.Join(dir.Dir, "c.txt")))
		},
		"before a file":  func(dir *gittest.Repo) { dir.Write("a.txt", "") },
		"inside a file":  func(dir *gittest.Repo) { dir.Write("a.txt", "fix") },
		"before the ref": func(dir *gittest.Repo) { dir.Run("read-tree", "-m", "-u", "main", "fix") },
	} {
		t.Run(name, func(t *testing.T) {
			dir, repo, from, to := withFix(t)
			dir.Write("b.txt", "mine\n")
			interrupted(dir)
			interrupt(dir)
			assert.NoError(t, repo.FastForward(t.Context(), "main", from, to))
			assert.Equal(t, to, dir.Head())
			assert.Equal(t, " M b.txt", dir.Run("status", "--short"))
			assert.Equal(t, false, exists(filepath.Join(dir.Dir, ".git/drover-merge")))
		})
	}
}

func TestALockIsNamedAndLeftAlone(t *testing.T) {
	dir, repo, from, to := withFix(t)
	dir.Write(".git/index.lock", "held")
	fails(t, repo.FastForward(t.Context(), "main", from, to), nil, `/.git/index.lock"; try again`)
	assert.Equal(t, "held", dir.Read(".git/index.lock"))
}
