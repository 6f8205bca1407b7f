package github_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// file has 50 lines, of which the pull request changes changedLine.
const (
	file        = "docs/läs mig.txt"
	changedLine = 20
)

var (
	writer   = githubapi.User{Login: "writer", Access: githubapi.Write}
	stranger = githubapi.User{Login: "stranger"}
)

type rig struct {
	*githubapi.Server
	t          *testing.T
	pull       *githubapi.Pull
	place      forge.Place
	repo       *github.Repository
	client     *github.Client
	bare, work string
}

func start(t *testing.T, proposal githubapi.Proposal) *rig {
	t.Helper()
	r := &rig{t: t, bare: t.TempDir(), work: t.TempDir()}
	r.git("init", "--bare", r.bare)
	r.git("init", "-b", "main")
	var lines strings.Builder
	for n := range 50 {
		fmt.Fprintf(&lines, "line %d.\n", n+1)
	}
	assert.NoError(r.t, os.Mkdir(filepath.Join(r.work, "docs"), 0o700))
	r.commit(lines.String(), "main")
	r.edit(fmt.Sprintf("line %d.", changedLine), "changed")

	r.Server = githubapi.Start(t, r.bare)
	proposal.Head = "topic"
	r.pull = r.Open(proposal)
	var err error
	r.place, _, err = github.Locate(t.Context(), routes("origin="+r.CloneURL), "", r.Env())
	assert.NoError(r.t, err)
	r.repo = open(t, r.place, githubapi.Token, forge.Options{FirstDelay: time.Microsecond})
	r.client = r.repo.Pull(r.pull.Number).(*github.Client)
	return r
}

func (r *rig) newClient(options forge.Options) *github.Client {
	return newClient(r.t, r.place, githubapi.Token, r.pull.Number, options)
}

func open(t *testing.T, place forge.Place, token string, options forge.Options) *github.Repository {
	t.Helper()
	repo, err := github.New(place, token, options)
	assert.NoError(t, err)
	return repo
}

func newClient(t *testing.T, place forge.Place, token string, number int, options forge.Options) *github.Client {
	t.Helper()
	return open(t, place, token, options).Pull(number).(*github.Client)
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = r.work, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) commit(content, branch string) {
	assert.NoError(r.t, os.WriteFile(filepath.Join(r.work, file), []byte(content), 0o600))
	r.git("add", ".")
	r.git("commit", "-m", "Change")
	r.git("push", r.bare, "HEAD:refs/heads/"+branch)
}

func (r *rig) edit(old, replacement string) {
	content, err := os.ReadFile(filepath.Join(r.work, file))
	assert.NoError(r.t, err)
	r.commit(strings.Replace(string(content), old, replacement, 1), "topic")
}

func (r *rig) thread(line int, authors ...githubapi.User) string {
	thread := githubapi.Thread{File: file, Line: line}
	for i, author := range authors {
		thread.Comments = append(thread.Comments, githubapi.Comment{Author: author, Body: fmt.Sprint("comment ", i)})
	}
	return r.pull.AddThread(thread)
}

func (r *rig) threads() []forge.Thread {
	r.t.Helper()
	threads, err := r.client.Threads(r.t.Context())
	assert.NoError(r.t, err)
	return threads
}

func (r *rig) review(marker string, comments ...forge.Inline) forge.Review {
	return forge.Review{Marker: marker, Head: r.pull.Head(), Body: "Summary", Comments: comments}
}

func (r *rig) count(operation githubapi.Operation) (n int) {
	for _, call := range r.Calls() {
		if call.Operation == operation {
			n++
		}
	}
	return n
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got error %v, want one line with %q", err, want)
		}
	}
}
