package git_test

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestRemotes(t *testing.T) {
	dir, repo := start(t)
	assert.Equal(t, nil, assert.Must(repo.Remotes(t.Context())))
	for _, name := range []string{"my.fork", "origin", "upstream"} {
		dir.Run("remote", "add", name, "short:"+name)
	}
	dir.Run("remote", "set-url", "--add", "origin", "second")
	dir.Run("config", "url./long/.insteadOf", "short:")
	assert.Equal(t, []git.Remote{
		{Name: "upstream", URL: "short:upstream"},
		{Name: "origin", URL: "short:origin"},
		{Name: "my.fork", URL: "short:my.fork"},
	}, assert.Must(repo.Remotes(t.Context())))

	dir.Run("config", "remote.my.fork.gh-resolved", "base")
	dir.Run("config", "remote.my.fork.partialCloneFilter", "blob:none")
	dir.Run("config", "remote.upstream.pushurl", "short:else where")
	assert.Equal(t, []git.Route{
		{Remote: git.Remote{Name: "upstream", URL: "short:upstream"}, Fetch: "/long/upstream", Push: []string{"/long/else where"}},
		{Remote: git.Remote{Name: "origin", URL: "short:origin"}, Fetch: "/long/origin", Push: []string{"/long/origin", "second"}},
		{Remote: git.Remote{Name: "my.fork", URL: "short:my.fork"}, Fetch: "/long/my.fork", Push: []string{"/long/my.fork"}, Default: "base"},
	}, assert.Must(repo.Routes(t.Context())))
}

func TestFetchLeavesNoTrace(t *testing.T) {
	source, _ := start(t)
	dir := source.Clone("--depth=1")
	ctx, repo, head := t.Context(), open(t, dir), source.Commit("second")
	source.Run("tag", "v2")
	source.Run("switch", "--detach")
	pull := source.Commit("pull")
	source.Run("update-ref", "refs/pull/7/head", pull)
	dir.Write(".git/FETCH_HEAD", "mine")
	dir.Run("config", "fetch.prune", "true")
	dir.Run("config", "fetch.pruneTags", "true")
	dir.Run("tag", "local")
	refs := dir.Run("for-each-ref")

	for _, remote := range []string{"origin", source.Dir} {
		for ref, want := range map[string]string{"main": head, "refs/heads/main": head, "refs/pull/7/head": pull, pull: pull} {
			assert.Equal(t, want, assert.Must(repo.Fetch(ctx, remote, ref)))
		}
	}
	for _, ref := range []string{"gone", "head", "*", "--all", "main:refs/heads/x", strings.Repeat("1", 40)} {
		fails(t, errorOf(repo.Fetch(ctx, "origin", ref)), git.ErrUnknown)
	}
	fails(t, errorOf(repo.Fetch(ctx, "--all", "main")), nil, "not a remote")
	fails(t, errorOf(repo.Fetch(ctx, "nowhere", "main")), nil, "check the address")
	assert.Equal(t, refs, dir.Run("for-each-ref"))
	assert.Equal(t, "mine", dir.Read(".git/FETCH_HEAD"))
}

func TestPush(t *testing.T) {
	dir, repo, from, to := withFix(t)
	ctx, remote := t.Context(), dir.Remote("origin")
	dir.Run("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
	for _, commit := range []string{to, to, from} {
		assert.NoError(t, repo.Push(ctx, "origin", commit, "main"))
	}
	aside := dir.Commit("aside")
	fails(t, repo.Push(ctx, "origin", aside, "main"), git.ErrMoved)
	assert.Equal(t, to, remote.Run("rev-parse", "main"))

	other := remote.Clone()
	other.Commit("by another")
	other.Run("push")
	assert.NoError(t, repo.Push(ctx, remote.Dir, to, "main"))

	remote.Write("hooks/pre-receive", "#!/bin/sh\nprintf '\\033[31mchanges need a ticket\\n'; exit 1")
	fails(t, repo.Push(ctx, "origin", aside, "new"), git.ErrRefused, ": changes need a ticket", "pre-receive hook declined")
}

// serve puts a bare repository on https, at /org/repo and /organ/repo, for those who have the token.
func serve(t *testing.T, dir, bare *gittest.Repo, token string) (url string) {
	t.Helper()
	bare.Run("config", "http.receivepack", "true")
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		root, _, _ := strings.Cut(r.URL.Path, "/repo/")
		backend := cgi.Handler{
			Path: assert.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Root: root + "/repo",
			Env: append([]string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + bare.Dir}, bare.Env...),
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	bare.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	dir.Run("config", "http.sslCAInfo", filepath.Join(bare.Dir, "ca.pem"))
	return server.URL
}

func TestTokenGoesOnlyToItsBase(t *testing.T) {
	const token = `made-up $token "%s'`
	dir, repo, from, to := withFix(t)
	ctx, bare, store := t.Context(), dir.Remote("origin"), filepath.Join(t.TempDir(), "store")
	url := serve(t, dir, bare, token)
	dir.Run("config", "credential.helper", "store --file="+store)

	for _, base := range []string{url, url + "/", url + "/org"} {
		assert.Equal(t, from, assert.Must(repo.WithToken(base, token).Fetch(ctx, url+"/org/repo", "main")))
	}
	assert.NoError(t, repo.WithToken(url, token).Push(ctx, url+"/org/repo", to, "main"))
	assert.Equal(t, to, bare.Run("rev-parse", "main"))
	assert.Equal(t, false, exists(store))

	for _, without := range []*git.Repo{
		repo, repo.WithToken(url, "wrong"), repo.WithToken(url+"/org", token), repo.WithToken("https://127.0.0.1", token),
	} {
		fails(t, without.Push(ctx, url+"/organ/repo", to, "new"), git.ErrRefused)
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	dir, repo := start(t)
	url := serve(t, dir, dir.Remote("origin"), "token")
	for _, remote := range []string{
		strings.Replace(url, "://", "://me:hunter2@", 1) + "/org/repo",
		strings.Replace(url, "://", "://hunter2@", 1) + "/org/repo",
		url + "/org/repo?key=hunter2",
	} {
		for _, err := range []error{errorOf(repo.Fetch(t.Context(), remote, "main")), repo.Push(t.Context(), remote, "HEAD", "main")} {
			fails(t, err, nil, url)
			assert.Equal(t, false, strings.Contains(err.Error(), "hunter2"))
		}
	}
}
