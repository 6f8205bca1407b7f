package forges_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

const (
	person    = forgetest.Person
	colleague = forgetest.Colleague
	reader    = forgetest.Reader
	stranger  = forgetest.Stranger
)

// A rig is a repository on a forge, whose branch feature changes the second line of app.txt, and drover's client for it.
type rig struct {
	*testing.T
	forgetest.Forge
	place forge.Place
	repo  forge.Repository
	// base and head are the commits of main and feature at first.
	base, head string
}

// onEach runs a test on every kind of forge.
func onEach(t *testing.T, test func(*rig)) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, kind forgetest.Kind) { test(newRig(t, kind)) })
}

func newRig(t *testing.T, kind forgetest.Kind) *rig {
	local, r := gittest.New(t), &rig{T: t}
	r.base = local.CommitFile("app.txt", "one\ntwo\nthree\n")
	local.Branch("feature")
	r.head = local.CommitFile("app.txt", "one\nTWO\nthree\n")
	r.Forge = kind.Start(t, local)
	r.reopen()
	return r
}

// reopen replaces the client with one that knows nothing yet.
func (r *rig) reopen() {
	setup := r.Setup()
	cfg := assert.Must(config.Parse("config.toml", []byte(setup.Config)))
	var err error
	r.place, _, err = forges.Locate(r.Context(), routesOf("origin="+setup.CloneURL), cfg, setup.Env)
	assert.NoError(r, err)
	r.repo = assert.Must(forges.Open(r.Context(), r.place, cfg, setup.Env, forge.Options{FirstDelay: time.Millisecond}))
}

func (r *rig) proposal() forge.Proposal {
	return forge.Proposal{Marker: "task-1", Title: "Shout", Body: "It was too quiet.", From: r.place, Branch: "feature", Base: "main"}
}

// open has drover propose feature.
func (r *rig) open() (int, forge.Client) {
	r.Helper()
	pull, err := r.repo.Propose(r.Context(), r.proposal())
	assert.NoError(r, err)
	return pull.Number, r.repo.Pull(pull.Number)
}

func (r *rig) push(branch, file, content string) string {
	r.Helper()
	return forgetest.Push(r, r.Forge, colleague, branch, file, content)
}

func (r *rig) tip() string {
	r.Helper()
	return forgetest.Fetch(r, r.Forge, "main").Head()
}

func (r *rig) merge(client forge.Client, head string) (forge.Pull, error) {
	return client.Merge(r.Context(), forge.Merge{Head: head, Strategy: drover.StrategySquash, Title: "Shout", Message: "It was too quiet."})
}

// cannotMerge checks that a merge is refused, and that main stays where it is.
func (r *rig) cannotMerge(client forge.Client, head string) {
	r.Helper()
	before := r.tip()
	_, err := r.merge(client, head)
	r.is(err, forge.ErrRefused)
	assert.Equal(r, before, r.tip())
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got the error %v, want %v", err, want)
	}
}

// blocks polls, since a forge works that out in its own time, and has no signal for it.
func (r *rig) blocks(client forge.Client, want drover.MergeBlock) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if got := client.Block(r.Context()); got == want {
			return
		} else if time.Now().After(deadline) {
			r.Fatalf("the block is %q, want %q", got, want)
		}
	}
}

// nextSecond waits for the forge's clock, which has whole seconds.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// A said is what a test compares of a comment.
type said struct {
	By       forgetest.User
	Body     string
	CanWrite bool
}

func saidIn(comments []forge.Comment) (all []said) {
	for _, c := range comments {
		all = append(all, said{forgetest.User(c.Author), c.Body, c.CanWrite})
	}
	return all
}

func marked(body, marker string) string { return body + "\n\n" + forge.Hidden(marker) }

// routesOf reads remotes such as NAME=URL, or NAME=URL=FETCH for one that insteadOf rewrites.
func routesOf(remotes ...string) (routes []git.Route) {
	for _, remote := range remotes {
		parts := strings.Split(remote, "=")
		fetch := parts[len(parts)-1]
		routes = append(routes, git.Route{Remote: git.Remote{Name: parts[0], URL: parts[1]}, Fetch: fetch, Push: []string{fetch}})
	}
	return routes
}
