package git_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestOpenSaysWhatIsWrong(t *testing.T) {
	dir, _ := start(t)
	nowhere := gittest.TempDir(t)
	env := append([]string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(nowhere), "LANGUAGE=de"}, dir.Env...)
	for path, phrase := range map[string]string{
		nowhere:                        "not in a git repository",
		filepath.Join(nowhere, "gone"): "cannot work in the folder",
		dir.Remote("origin").Dir:       "bare repository",
		filepath.Join(dir.Dir, ".git"): "git's own folder",
		gittest.New(t).Dir:             "no commits yet",
	} {
		fails(t, errorOf(git.Open(t.Context(), path, env, newSandbox(t))), nil, phrase)
	}
	fails(t, errorOf(git.Open(t.Context(), dir.Dir, []string{"PATH=" + nowhere}, newSandbox(t))), nil, "install git")
}

func TestOpenFindsTheRootWhateverTheEnvironmentSays(t *testing.T) {
	other, _ := start(t)
	dir := other.At(filepath.Join(gittest.TempDir(t), "a b\n目录"))
	other.Run("clone", "--quiet", ".", dir.Dir)
	head := dir.CommitFile("sub/b.txt", "b\n")
	repo := open(t, dir.At(dir.Dir+"/sub"), "GIT_DIR="+other.Dir+"/.git", "GIT_WORK_TREE="+other.Dir, "GIT_INDEX_FILE=/none")
	assert.Equal(t, dir.Dir, repo.Root)
	assert.Equal(t, head, assert.Must(repo.Resolve(t.Context(), "HEAD")))
	assert.Equal(t, git.Dirt{}, assert.Must(repo.Dirt(t.Context())))
}

func TestGitsChildrenEndWithTheContext(t *testing.T) {
	dir, repo := start(t)
	fifo := filepath.Join(t.TempDir(), "fifo")
	assert.NoError(t, syscall.Mkfifo(fifo, 0o600))
	dir.Run("config", "filter.slow.clean", "sleep 600 >"+fifo+" & wait")
	dir.Write(".gitattributes", "a.txt filter=slow\n")
	dir.Write("a.txt", "changed\n")

	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- errorOf(repo.Snapshot(ctx)) }()
	child := assert.Must(os.Open(fifo)) // Returns once the child runs, and ends once it is gone.
	defer child.Close()
	cancel()
	assert.Equal(t, context.Canceled.Error(), (<-result).Error())
	assert.Must(io.ReadAll(child))
}

func TestResolve(t *testing.T) {
	dir, repo := start(t)
	ctx, head := t.Context(), dir.Head()
	dir.Run("tag", "-m", "annotated", "v1")
	for _, rev := range []string{"HEAD", "main", "v1", head[:8]} {
		assert.Equal(t, head, assert.Must(repo.Resolve(ctx, rev)))
	}
	tree := assert.Must(repo.Tree(ctx, "main"))
	assert.Equal(t, dir.Run("rev-parse", "HEAD^{tree}"), tree)

	dir.Run("branch", "v1")
	dir.Run("config", "core.warnAmbiguousRefs", "false")
	for _, rev := range []string{
		"", "nope", "v1", "--all", "--git-dir", "^main", "main..main", "a.txt", "HEAD:a.txt", "HEAD~9", "a\x00b", "a\nb",
		"@{upstream}", "nope@{u}", "main@{99}", "@{push}", "HEAD:../x", tree, "0123456789012345678901234567890123456789",
	} {
		fails(t, errorOf(repo.Resolve(ctx, rev)), git.ErrUnknown)
	}
}

func TestBranchAndContains(t *testing.T) {
	dir, repo := start(t)
	ctx, first := t.Context(), dir.Head()
	dir.Branch("feature/é")
	dir.Run("tag", "feature/é")
	second := dir.Commit("second")
	assert.Equal(t, "feature/é", assert.Must(repo.Branch(ctx)))
	dir.Run("switch", "--detach")
	assert.Equal(t, "", assert.Must(repo.Branch(ctx)))

	assert.Equal(t, true, assert.Must(repo.Contains(ctx, second, first)))
	assert.Equal(t, true, assert.Must(repo.Contains(ctx, second, second)))
	assert.Equal(t, false, assert.Must(repo.Contains(ctx, first, second)))
	assert.Equal(t, false, assert.Must(repo.Contains(ctx, second, "deadbeef")))
	fails(t, errorOf(repo.Contains(ctx, "deadbeef", first)), git.ErrUnknown)
}

func TestMergeBase(t *testing.T) {
	dir, repo := start(t)
	ctx, fork := t.Context(), dir.Head()
	dir.Commit("on main")
	dir.Run("switch", "--create", "feature", fork)
	dir.Commit("on feature")
	assert.Equal(t, fork, assert.Must(repo.MergeBase(ctx, "main", "feature")))

	shallow := open(t, dir.Clone("--depth=1", "--no-single-branch"))
	fails(t, errorOf(shallow.MergeBase(ctx, "origin/main", "HEAD")), nil, "git fetch --unshallow")
	dir.Run("switch", "--orphan", "island")
	dir.Commit("alone")
	fails(t, errorOf(repo.MergeBase(ctx, "main", "island")), nil, "unrelated histories")
}

func TestFindBase(t *testing.T) {
	dir, repo := start(t)
	base := func(want string) {
		t.Helper()
		assert.Equal(t, want, assert.Must(repo.FindBase(t.Context())))
	}
	base("main")
	dir.Branch("develop")
	dir.Commit("on develop")
	base("main")
	dir.Branch("feature")
	dir.Commit("on feature")
	base("develop")

	dir.Remote("origin")
	base("origin/develop")
	dir.Run("remote", "set-head", "origin", "main")
	base("origin/main")
	dir.Run("switch", "--detach")
	base("origin/main")
	dir.Run("branch", "--force", "main", "develop")
	base("main") // It is ahead of the remote's.
	dir.Run("switch", "main")
	dir.Run("branch", "--set-upstream-to=origin/main")
	base("origin/main")

	dir.Run("update-ref", "--no-deref", "-d", "refs/remotes/origin/main")
	dir.Run("tag", "main")
	base("heads/main")

	lone, repo := start(t)
	lone.Run("branch", "--move", "odd")
	fails(t, errorOf(repo.FindBase(t.Context())), nil, "--base")
}
