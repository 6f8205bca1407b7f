package git_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/home"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

// start returns a repository with one commit, which has a.txt.
func start(t *testing.T) (*gittest.Repo, *git.Repo) {
	t.Helper()
	dir := gittest.New(t)
	dir.CommitFile("a.txt", "one\n")
	return dir, open(t, dir)
}

func open(t *testing.T, dir *gittest.Repo, env ...string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir.Dir, append(env, dir.Env...), newSandbox(t))
	assert.NoError(t, err)
	return repo
}

// newSandbox has a state folder of its own. The tests take turns at being confined, which costs most of their time.
func newSandbox(t *testing.T) confine.Sandbox {
	t.Helper()
	return confine.New(home.Home{Dir: gittest.TempDir(t)}, config.Default(), sandbox.InTurn(t.Name(), drover.SandboxAuto, drover.SandboxNone)[0])
}

func errorOf[T any](_ T, err error) error { return err }

// fails checks for an error of one line with a next step, of a kind if one is given, that holds the phrases.
func fails(t *testing.T, err, kind error, phrases ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v with %q", err, kind, phrases)
	}
	if strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is not one line: %q", err)
	}
	for _, phrase := range append(phrases, "; ") {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error %q lacks %q", err, phrase)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
