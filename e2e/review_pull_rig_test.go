package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// A proposer is an author whose branch is pull request 1 on the stand-in.
type proposer struct {
	*author
	origin *gittest.Repo
	github *githubapi.Server
	pull   *githubapi.Pull
}

var (
	teammate = githubapi.User{Login: "teammate", Access: githubapi.Write}
	stranger = githubapi.User{Login: "stranger"}
)

// everyThread has a judge act on all that it is shown, and a fixer tackle all that it is given.
const (
	actOnAll  = `rule $(sed -n 's/^\[[0-9]*\] .*/act/p' "$prompt")`
	tackleAll = `mend; tackled "$(git rev-parse HEAD)" $(sed -n 's/^\[\(F[0-9]*\)\] .*/\1/p' "$prompt")`
)

func newProposer(t *testing.T, roles cast) *proposer {
	return propose(newAuthor(t, roles), githubapi.Proposal{})
}

func propose(a *author, proposal githubapi.Proposal) *proposer {
	p := &proposer{author: a, origin: a.Repo.Remote("origin")}
	p.github = githubapi.Start(a.T, p.origin.Dir)
	proposal.Head = "feature"
	p.pull = p.github.Open(proposal)
	a.Repo.Run("remote", "set-url", "origin", p.github.CloneURL)
	a.env = append(a.env, p.github.Env()...)
	return p
}

func (p *proposer) reviewPull(code int, args ...string) drover.Review {
	p.Helper()
	return p.review(code, append([]string{"--pr", "1"}, args...)...)
}

// refuses checks that a review does not start, and says why.
func (p *proposer) refuses(why string, args ...string) {
	p.Helper()
	assert.Contains(p, p.exits(2, append([]string{"review"}, args...)...).stderr.String(), why)
}

func (p *proposer) signOut() {
	p.env = slices.DeleteFunc(p.env, func(variable string) bool { return strings.HasPrefix(variable, "GH_ENTERPRISE_TOKEN=") })
}

// comment starts a thread.
func (p *proposer) comment(by githubapi.User, body string) string {
	return p.pull.AddThread(githubapi.Thread{File: "app.txt", Line: 1, Comments: []githubapi.Comment{{Author: by, Body: body}}})
}

// pushElsewhere adds somebody else's commit to the pull request.
func (p *proposer) pushElsewhere() string {
	other := p.origin.Clone("--branch", "feature")
	commit := other.CommitFile("other.txt", "theirs\n")
	other.Run("push", "--quiet")
	return commit
}

// posts returns all that drover wrote on the pull request.
func (p *proposer) posts() (bodies []string) {
	for _, review := range p.pull.Reviews() {
		if review.Author == p.github.Viewer() {
			bodies = append(bodies, review.Body)
		}
	}
	for _, thread := range p.pull.Threads() {
		bodies = append(bodies, p.ownOf(thread.Comments)...)
	}
	return bodies
}

func (p *proposer) ownOf(comments []githubapi.Comment) (bodies []string) {
	for _, comment := range comments {
		if comment.Author == p.github.Viewer() {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// reviewedCommits has the commit of each review that drover posted.
func (p *proposer) reviewedCommits() (commits []string) {
	for _, review := range p.pull.Reviews() {
		if review.Author == p.github.Viewer() {
			commits = append(commits, review.Commit)
		}
	}
	return commits
}

// settled checks that each thread is resolved, with one reply of drover's, which names the commit.
func (p *proposer) settled(commit string, threads ...githubapi.Thread) {
	p.Helper()
	for _, thread := range threads {
		replies := p.ownOf(thread.Comments[1:])
		if !thread.Resolved || len(replies) != 1 || !strings.Contains(replies[0], commit) {
			p.Fatalf("thread %s is resolved: %t, with the replies %q; want one with %s", thread.ID, thread.Resolved, replies, commit)
		}
	}
}
