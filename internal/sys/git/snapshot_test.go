package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/git"
)

func TestSnapshotTakesAllWorkAndTouchesNone(t *testing.T) {
	dir, repo := start(t)
	ctx := t.Context()
	dir.Write("deleted", "x\n")
	head := dir.CommitFile(".gitignore", "*.log\n")
	dir.Run("config", "status.showUntrackedFiles", "no")
	dir.Write("ignored.log", "x\n")
	equal(t, must(repo.Dirt(ctx)), git.Dirt{})
	equal(t, must(repo.Snapshot(ctx)), head)

	dir.Write("a.txt", "stashed\n")
	dir.Run("stash")
	dir.Write("new dir/новый\n", "x\n")
	equal(t, must(repo.Dirt(ctx)), git.Dirt{Untracked: true})
	dir.Write("a.txt", "staged\n")
	dir.Write("forced.log", "x\n")
	dir.Run("add", "--force", "a.txt", "forced.log")
	dir.Write("a.txt", "edited\n")
	dir.Run("init", "--quiet", "nested")
	succeeds(t, os.Remove(filepath.Join(dir.Dir, "deleted")))
	dir.Run("config", "--global", "--remove-section", "user")
	dir.Run("config", "user.useConfigOnly", "true")
	dir.Run("config", "commit.gpgSign", "true")
	index, refs := dir.Read(".git/index"), dir.Run("for-each-ref")

	equal(t, must(repo.Dirt(ctx)), git.Dirt{Tracked: true, Untracked: true})
	snapshot := must(repo.Snapshot(ctx))
	equal(t, must(repo.Files(ctx, snapshot, "")), []string{".gitignore", "a.txt", "forced.log", "new dir/новый\n"})
	equal(t, dir.Run("show", snapshot+":a.txt"), "edited")
	equal(t, dir.Run("rev-parse", snapshot+"^"), head)
	equal(t, must(open(t, dir, "TZ=Asia/Tokyo", "GIT_AUTHOR_DATE=2001-01-01T00:00:00").Snapshot(ctx)), snapshot)
	equal(t, dir.Run("log", "-1", "--format=%at %ct", snapshot), dir.Run("log", "-1", "--format=%ct %ct"))
	equal(t, dir.Read(".git/index"), index)
	equal(t, dir.Run("for-each-ref"), refs)
	equal(t, dir.Read("a.txt"), "edited\n")
}

func TestSnapshotKeepsWhatASparseCheckoutLeavesOut(t *testing.T) {
	dir, repo := start(t)
	dir.CommitFile("far/b.txt", "b\n")
	dir.Run("sparse-checkout", "init", "--cone")
	dir.Write("a.txt", "two\n")
	equal(t, dir.Run("diff", "--name-only", "HEAD", must(repo.Snapshot(t.Context()))), "a.txt")
}

func TestSnapshotRefusesConflicts(t *testing.T) {
	dir, repo := start(t)
	dir.Branch("other")
	dir.CommitFile("a.txt", "theirs\n")
	dir.Run("switch", "main")
	dir.CommitFile("a.txt", "ours\n")
	_, _ = dir.Try("merge", "other")
	fails(t, errorOf(repo.Snapshot(t.Context())), nil, "conflicts")
}
