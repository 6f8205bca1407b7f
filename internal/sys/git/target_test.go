package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestTarget(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	dir.Remote("up/stream")
	dir.Run("remote", "set-head", "up/stream", "main")
	dir.Run("tag", "v1")
	dir.Branch("topic/a")
	for ref, want := range map[string]string{
		"": "topic/a", "HEAD": "topic/a", "main": "main", "up/stream/main": "main", "up/stream": "main",
		"v1": "topic/a", dir.Head(): "topic/a", "--all": "topic/a",
	} {
		assert.Equal(t, ref+" "+want, ref+" "+repo.Target(t.Context(), ref))
	}
	dir.Run("switch", "--detach")
	assert.Equal(t, "", repo.Target(t.Context(), "v1"))
}

func TestInTheWay(t *testing.T) {
	t.Parallel()
	dir, repo, _, _ := withFix(t)
	other := dir.At(gittest.TempDir(t))
	dir.Run("worktree", "add", other.Dir, "fix")
	dir.Run("branch", "idle")
	dir.Write("elsewhere", "")
	other.Run("mv", "a.txt", "moved.txt")
	other.Write("b.txt", "edited\n")
	other.Write("new/file", "")
	for branch, want := range map[string][]string{"fix": {"a.txt", "b.txt", "moved.txt", "new/file"}, "main": {"elsewhere"}, "idle": nil} {
		got, err := repo.InTheWay(t.Context(), branch)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestPeek(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"files", "reftable"} {
		dir := gittest.New(t)
		run := func(args ...string) {
			cmd := exec.Command(gittest.Program(t, gittest.Newest), args...)
			cmd.Dir, cmd.Env = dir.Dir, dir.Env
			assert.NoError(t, cmd.Run())
		}
		assert.NoError(t, os.RemoveAll(filepath.Join(dir.Dir, ".git")))
		run("init", "--ref-format="+format)
		run("commit", "--allow-empty", "--message=First")
		linked := gittest.TempDir(t)
		run("worktree", "add", "--detach", linked)
		run("commit", "--allow-empty", "--message=Second")
		for _, args := range [][]string{{"a/b"}, {"--force", "a/b", "HEAD~"}, {"--delete", "a/b"}} {
			run("pack-refs", "--all")
			before := git.Peek(linked, "a/b")
			assert.Equal(t, before, git.Peek(filepath.Join(dir.Dir, "folder"), "a/b"))
			if run(append([]string{"branch"}, args...)...); git.Peek(linked, "a/b") == before {
				t.Errorf("with %s, git branch %q left %q as it was", format, args, before)
			}
		}
	}

	dir := gittest.New(t)
	for _, name := range []string{"commondir", "refs/heads/main", "packed-refs"} {
		assert.NoError(t, syscall.Mkfifo(filepath.Join(dir.Dir, ".git", name), 0o600))
	}
	assert.Equal(t, "", git.Peek(dir.Dir, "main"))
}

// whileWriting has git run a command of sh when it is about to write c.txt, which comes after a.txt.
func whileWriting(dir *gittest.Repo, command string) {
	dir.Write(".git/info/attributes", "c.txt filter=step\n")
	dir.Run("config", "filter.step.smudge", command+"; cat")
}

func locksIn(dir *gittest.Repo) (locks []string) {
	_ = filepath.WalkDir(filepath.Join(dir.Dir, ".git"), func(path string, entry os.DirEntry, _ error) error {
		if filepath.Ext(path) == ".lock" || entry.Name() == "drover-merge" {
			locks = append(locks, path)
		}
		return nil
	})
	return locks
}

func TestAFastForwardOutlivesTheDaemon(t *testing.T) {
	const variable = "TEST_FAST_FORWARD_IN"
	if in := os.Getenv(variable); in != "" {
		_ = open(t, gittest.New(t).At(in)).FastForward(t.Context(), "main", "main", "fix")
		return
	}
	t.Parallel()
	dir, repo, _, to := withFix(t)
	reached, proceed := filepath.Join(dir.Dir, ".git/reached"), filepath.Join(dir.Dir, ".git/proceed")
	assert.NoError(t, syscall.Mkfifo(reached, 0o600))
	whileWriting(dir, "echo >"+reached+"; until [ -e "+proceed+" ]; do sleep 0.3; done")
	daemon := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), variable+"="+dir.Dir, "TMPDIR="+t.TempDir(), "DROVER_SANDBOX_MEMORY=") // It must not mount over this test's files.
	assert.NoError(t, daemon.Start())
	dir.Read(".git/reached")
	assert.NoError(t, os.Remove(reached))
	assert.NoError(t, daemon.Process.Kill())
	_ = daemon.Wait()

	dir.Write(".git/proceed", "")
	assert.NoError(t, repo.Settle(t.Context(), "main"))
	assert.Equal(t, to, dir.Head()+dir.Run("status", "--short"))
	assert.Equal(t, nil, locksIn(dir))
}

func TestAFastForwardWhoseGitIsKilledLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, repo, from, to := withFix(t)
	before := picture(dir)
	whileWriting(dir, "[ -e .git/once ] || { : >.git/once; kill -9 $PPID; }")
	fails(t, repo.FastForward(t.Context(), "main", from, to), nil, "git merge failed")
	assert.Equal(t, before, picture(dir))
	assert.Equal(t, nil, locksIn(dir))
}

func TestSettleAfterAPowerCut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		since  func(*gittest.Repo)
		status string
		locks  int
	}{
		"among the files": {since: func(dir *gittest.Repo) { dir.Write(".git/index.lock", "") }},
		"at the ref": {since: func(dir *gittest.Repo) {
			dir.Run("checkout", "fix", "--", ".")
			dir.Write(".git/HEAD.lock", "")
			dir.Write(".git/refs/heads/main.lock", dir.Run("rev-parse", "fix"))
		}},
		"the person has committed": {status: " M c.txt", since: func(dir *gittest.Repo) {
			dir.Write("b.txt", "mine\n")
			dir.Write("c.txt", "mine\n")
			dir.Run("commit", "--message=Mine", "b.txt")
		}},
		"the person has switched": {since: func(dir *gittest.Repo) { dir.Branch("other") }},
		"the person is committing": {locks: 1, since: func(dir *gittest.Repo) {
			dir.Run("checkout", "--", "a.txt")
			dir.Write(".git/index.lock", dir.Read(".git/index"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, repo, from, to := withFix(t)
			dir.Write(".git/drover-merge", to+" "+from)
			dir.Write("a.txt", "fix")
			dir.Write("new.log", "new\n")
			c.since(dir)
			assert.NoError(t, repo.Settle(t.Context(), "main"))
			assert.Equal(t, c.status, dir.Run("--no-optional-locks", "status", "--short"))
			assert.Equal(t, c.locks, len(locksIn(dir)))
		})
	}
}
