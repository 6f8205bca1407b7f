// Package gittest makes real git repositories for tests. They read no config of
// the machine, and go away with the test. A step that fails ends the test.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// A Repo is a repository, or a linked work tree of one.
type Repo struct {
	// Dir is its real path.
	Dir string
	// Env is a whole environment for git: a fresh HOME, whose .gitconfig names a
	// user, and the PATH of the test.
	Env []string

	t testing.TB
}

const config = `[user]
	name = Test
	email = test@example.com
[init]
	defaultBranch = main
[gc]
	auto = 0
[maintenance]
	auto = false
`

// New returns a repository on the branch main, with no commits yet.
func New(t testing.TB) *Repo {
	t.Helper()
	home := &Repo{Dir: TempDir(t), t: t}
	home.Write(".gitconfig", config)
	env := []string{"HOME=" + home.Dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	r := &Repo{Dir: TempDir(t), Env: env, t: t}
	r.Run("init", "--quiet")
	return r
}

// TempDir is t.TempDir without symbolic links, as git reports it.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	assert.NoError(t, err)
	return dir
}

// At returns another folder with the same environment, such as a linked work tree.
func (r *Repo) At(dir string) *Repo {
	return &Repo{Dir: dir, Env: r.Env, t: r.t}
}

// Run runs git, and returns its output less the last newline.
func (r *Repo) Run(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

// Try is Run for a command that may fail. It then returns what git said too.
func (r *Repo) Try(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out) + stderr.String(), err
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Write writes a file, and the folders above it. A script with #! is executable.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	path = filepath.Join(r.Dir, path)
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	assert.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	assert.NoError(r.t, os.WriteFile(path, []byte(content), mode))
}

// Read returns a file of the work tree.
func (r *Repo) Read(path string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, path))
	assert.NoError(r.t, err)
	return string(content)
}

// Commit commits all that has changed, if only nothing, and returns the id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Run("add", "--all")
	r.Run("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Head()
}

// CommitFile is Write and then Commit.
func (r *Repo) CommitFile(path, content string) string {
	r.t.Helper()
	r.Write(path, content)
	return r.Commit("Write " + path)
}

// Head returns the id of HEAD.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Run("rev-parse", "HEAD")
}

// Branch creates a branch at HEAD, and switches to it.
func (r *Repo) Branch(name string) {
	r.t.Helper()
	r.Run("switch", "--quiet", "--create", name)
}

// Remote makes a bare repository, adds it by that name, and pushes any branches to it.
func (r *Repo) Remote(name string) *Repo {
	r.t.Helper()
	bare := r.At(TempDir(r.t))
	bare.Run("init", "--quiet", "--bare")
	r.Run("remote", "add", name, bare.Dir)
	if r.Run("branch") != "" {
		r.Run("push", "--quiet", "--all", "--set-upstream", name)
	}
	return bare
}

// Clone clones the repository, with options such as --depth=1.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	clone := r.At(TempDir(r.t))
	clone.Run(append(append([]string{"clone", "--quiet", "--no-local"}, options...), r.Dir, ".")...)
	return clone
}
