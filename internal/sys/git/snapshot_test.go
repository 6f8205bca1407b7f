package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
)

func TestSnapshotTakesAllWorkAndTouchesNone(t *testing.T) {
	dir, repo := start(t)
	ctx := t.Context()
	dir.Write("deleted", "x\n")
	head := dir.CommitFile(".gitignore", "*.log\n")
	dir.Run("config", "status.showUntrackedFiles", "no")
	dir.Write("ignored.log", "x\n")
	assert.Equal(t, git.Dirt{}, assert.Must(repo.Dirt(ctx)))
	assert.Equal(t, head, assert.Must(repo.Snapshot(ctx)))

	dir.Write("a.txt", "stashed\n")
	dir.Run("stash")
	dir.Write("new dir/новый\n", "x\n")
	assert.Equal(t, git.Dirt{Untracked: true}, assert.Must(repo.Dirt(ctx)))
	dir.Write("a.txt", "staged\n")
	dir.Write("forced.log", "x\n")
	dir.Run("add", "--force", "a.txt", "forced.log")
	dir.Write("a.txt", "edited\n")
	dir.Run("init", "--quiet", "nested")
	assert.NoError(t, os.Remove(filepath.Join(dir.Dir, "deleted")))
	dir.Run("config", "--global", "--remove-section", "user")
	dir.Run("config", "user.useConfigOnly", "true")
	dir.Run("config", "commit.gpgSign", "true")
	index, refs := dir.Read(".git/index"), dir.Run("for-each-ref")

	assert.Equal(t, git.Dirt{Tracked: true, Untracked: true}, assert.Must(repo.Dirt(ctx)))
	snapshot := assert.Must(repo.Snapshot(ctx))
	assert.Equal(t, []string{".gitignore", "a.txt", "forced.log", "new dir/новый\n"}, assert.Must(repo.Files(ctx, snapshot, "")))
	assert.Equal(t, "edited", dir.Run("show", snapshot+":a.txt"))
	assert.Equal(t, head, dir.Run("rev-parse", snapshot+"^"))
	assert.Equal(t, snapshot, assert.Must(open(t, dir, "TZ=Asia/Tokyo", "GIT_AUTHOR_DATE=2001-01-01T00:00:00").Snapshot(ctx)))
	assert.Equal(t, dir.Run("log", "-1", "--format=%ct %ct"), dir.Run("log", "-1", "--format=%at %ct", snapshot))
	assert.Equal(t, index, dir.Read(".git/index"))
	assert.Equal(t, refs, dir.Run("for-each-ref"))
	assert.Equal(t, "edited\n", dir.Read("a.txt"))
}

func TestSnapshotKeepsWhatASparseCheckoutLeavesOut(t *testing.T) {
	dir, repo := start(t)
	dir.CommitFile("far/b.txt", "b\n")
	dir.Run("sparse-checkout", "init", "--cone")
	dir.Write("a.txt", "two\n")
	assert.Equal(t, "a.txt", dir.Run("diff", "--name-only", "HEAD", assert.Must(repo.Snapshot(t.Context()))))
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
