package e2e_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const twoFindings = `if grep -q BUG app.txt; then report "$(finding app.txt 2),$(finding far.txt 9 'Mend this too.')"; else clean; fi`

func TestPullGetsPostsOnlyWhenAsked(t *testing.T) {
	p := newProposer(t, cast{Reviewer: twoFindings, Judge: actOnAll})
	head := p.pull.Head()
	assert.Equal(p, drover.VerdictFindingsPresent, p.reviewPull(1).Verdict)
	assert.Equal(p, false, slices.ContainsFunc(p.github.Calls(), func(call githubapi.Call) bool { return call.Operation.Writes() }))

	assert.Equal(p, drover.VerdictFindingsPresent, p.reviewPull(1, "--post").Verdict)
	assert.Equal(p, []string{head}, p.reviewedCommits())
	body, threads := p.pull.Reviews()[0].Body, p.pull.Threads()
	assert.Contains(p, body, "far.txt:9", "Mend this too.")
	assert.Lacks(p, body, "Remove it.")
	assert.Equal(p, 1, len(threads))
	assert.Equal(p, []any{"app.txt", 2, false}, []any{threads[0].File, threads[0].Line, threads[0].Resolved})
	assert.Contains(p, threads[0].Comments[0].Body, "A bug is here.", "Remove it.")
	assert.Equal(p, head, p.pull.Head())

	// A later review takes up that thread, and opens no other for what its judge merges with it.
	p.Recast(cast{Reviewer: twoFindings, Judge: actOnAll + ` | sed 's/"index": 2,/& "duplicateOf": 0,/'`, Fixer: tackleAll})
	p.reviewPull(0, "--fix")
	assert.Equal(p, 1, len(p.pull.Threads()))
	p.settled(p.pull.Head(), p.pull.Threads()...)
	p.LeftNothingBut()
}

func TestPullIsFixedAndMarkedReady(t *testing.T) {
	p := propose(newAuthor(t, cast{Reviewer: twoFindings, Judge: actOnAll, Fixer: tackleAll}), githubapi.Proposal{Draft: true})
	reviewed := p.pull.Head()
	p.comment(teammate, "This needs a look.")
	p.pull.AddComment(githubapi.Comment{Author: teammate, Body: "Mind the whole."})
	p.write("app.txt", "one\nBUG\nunfinished\n")
	p.write("notes.txt", "mine\n")
	mine := func() []string {
		return []string{p.Repo.Run("for-each-ref", "refs/heads"), p.Repo.Run("branch", "--show-current"), p.Repo.Run("status", "--porcelain"), p.read("app.txt")}
	}
	before := mine()

	assert.Equal(p, true, p.reviewPull(1, "--ready").Pull.Draft)
	assert.Equal(p, true, p.pull.IsDraft())

	review := p.reviewPull(0, "--fix", "--ready", "--verify", "! grep BUG app.txt")
	fixed := p.pull.Head()
	assert.Equal(p, []any{drover.VerdictClean, 2, fixed, true}, []any{review.Verdict, review.Rounds, review.Head, review.Verified})
	assert.Equal(p, []string{reviewed, "one\nfine"}, []string{p.origin.Run("rev-parse", "feature^"), p.origin.Run("show", "feature:app.txt")})
	assert.Equal(p, []string{reviewed, fixed}, p.reviewedCommits())
	assert.Equal(p, []int{4, 2}, []int{len(review.Findings), len(p.pull.Threads())})
	p.settled(fixed, p.pull.Threads()...)
	assert.Contains(p, p.Prompts("*.fixer")[0], "Mind the whole.")
	assert.Equal(p, []bool{false, false, false}, []bool{p.pull.IsDraft(), review.Pull.Draft, review.Pull.ReadyToMerge})
	assert.Equal(p, before, mine())
	p.LeftNothingBut()
}

func TestPullIsReadyByItsChecksAndWhatBlocksIt(t *testing.T) {
	p := propose(newAuthor(t, cast{Reviewer: "clean"}), githubapi.Proposal{Draft: true})
	head := p.pull.Head()
	test := func(state string) {
		p.github.SetChecks(head, githubapi.Check{Name: "lint", State: "success"}, githubapi.Check{Name: "test", State: state, Run: true})
	}
	test("success")
	assert.Equal(p, []bool{false, true}, []bool{p.reviewPull(0).Pull.ReadyToMerge, p.pull.IsDraft()})
	test("failure")
	assert.Contains(p, p.exits(0, "review", "--pr", "1", "--ready").stdout.String(), "CI failed on the pull request; it is still a draft.")
	assert.Equal(p, true, p.pull.IsDraft())

	test("pending")
	p.pull.SetMerge(githubapi.Merge{Mergeable: "CONFLICTING", State: "DIRTY"})
	var readings atomic.Int32
	p.github.Hook(func(call githubapi.Call, moment githubapi.Moment) {
		if call.Operation == githubapi.GetCheckRuns && moment == githubapi.After && readings.Add(1) == 3 {
			test("success")
		}
	})
	pull := p.reviewPull(0, "--ready").Pull
	assert.Equal(p, drover.PullRequest{Number: 1, URL: pull.URL, Checks: drover.ChecksPassed, Block: drover.BlockConflicts}, *pull)
	p.pull.SetMerge(githubapi.Merge{})
	assert.Equal(p, true, p.reviewPull(0).Pull.ReadyToMerge)
}

func TestPullKeepsTheFixesOfARefusedPush(t *testing.T) {
	p := newProposer(t, cast{})
	reviewed := p.pull.Head()
	p.origin.Write("hooks/pre-receive", "#!/bin/sh\necho 'This branch is protected.' >&2\nexit 1\n")
	review := p.reviewPull(1, "--fix")
	assert.Equal(p, []any{drover.VerdictNotConverged, drover.FindingOpen, reviewed}, []any{review.Verdict, review.Findings[0].Status, p.pull.Head()})
	assert.Contains(p, string(review.Detail), "This branch is protected.")
	p.keptFixes(review)
}

// keptFixes checks that a fix which never arrived is on a branch that the report names, and is not claimed on GitHub.
func (p *proposer) keptFixes(review drover.Review) {
	p.Helper()
	kept := "drover/" + string(review.ID) + "-fix1"
	assert.Contains(p, p.exits(0, "show", string(review.ID)).stdout.String(), kept)
	assert.Equal(p, "one\nfine", p.Repo.Run("show", kept+":app.txt"))
	thread := p.pull.Threads()[0]
	assert.Equal(p, []any{false, 1}, []any{thread.Resolved, len(thread.Comments)})
	if review.Verdict == drover.VerdictNone {
		p.LeftToResume(review.ID, kept)
	} else {
		p.LeftNothingBut(kept)
	}
}

func TestPullThatClosesKeepsItsFixes(t *testing.T) {
	p := newProposer(t, cast{Fixer: "gate fixing; fix"})
	id := p.beginReview("--pr", "1", "--fix")
	p.AwaitGate("fixing")
	p.pull.Close()
	p.OpenGate("fixing")
	review := p.reviewFrom(5, "wait", id)
	assert.Contains(p, string(review.Detail), "is closed")
	p.keptFixes(review)
}

func TestPullWhoseHeadMovesGetsNoPost(t *testing.T) {
	p := newProposer(t, cast{Reviewer: "gate reviewing; clean"})
	id := p.beginReview("--pr", "1", "--post")
	p.AwaitGate("reviewing")
	p.pushElsewhere()
	p.OpenGate("reviewing")
	assert.Contains(p, string(p.reviewFrom(5, "wait", id).Detail), "head moved")
	assert.Equal(p, []string(nil), p.posts())
}

func TestPullWhoseHeadMovesIsFixedOnTop(t *testing.T) {
	p := newProposer(t, cast{Fixer: "gate fixing; fix"})
	id := p.beginReview("--pr", "1", "--fix")
	p.AwaitGate("fixing")
	theirs := p.pushElsewhere()
	p.OpenGate("fixing")
	assert.Equal(p, 3, p.reviewFrom(0, "wait", id).Rounds)
	assert.Equal(p, theirs, p.origin.Run("rev-parse", "feature^"))
	assert.Equal(p, 1, len(p.pull.Threads()))
	p.settled(p.pull.Head(), p.pull.Threads()...)
}

func TestPullThatCannotBeReadSaysWhy(t *testing.T) {
	p := newProposer(t, cast{})
	p.refuses("check the number", "--pr", "7")
	p.pull.Close()
	p.refuses("Pull request 1 is closed", "--pr", "1")
	p.signOut()
	p.env = append(p.env, "GH_TOKEN="+githubapi.Token) // That is for github.com.
	p.refuses("There is no token", "--pr", "1")
	p.env = append(p.env, "GH_ENTERPRISE_TOKEN=another-made-up-token")
	p.refuses("set GH_ENTERPRISE_TOKEN to a valid token", "--pr", "1")
	assert.Equal(p, promptCounts{}, p.Asked())
	p.LeftNothingBut()
}

func TestPullGoesToTheRepositoryThatGhWouldChoose(t *testing.T) {
	p := newProposer(t, cast{})
	site := strings.TrimSuffix(p.github.CloneURL, githubapi.Owner+"/"+githubapi.Name+".git")
	p.Repo.Run("config", "url."+site+".insteadOf", "hub:")
	p.Repo.Run("remote", "set-url", "origin", "hub:"+githubapi.Owner+"/"+githubapi.Name+".git")
	p.Repo.Run("remote", "set-url", "--push", "origin", "hub:mine/"+githubapi.Name+".git")
	p.Repo.Run("remote", "add", "upstream", "hub:other/"+githubapi.Name+".git")
	p.refuses("other/widgets#1", "--pr", "1")
	p.Repo.Run("config", "remote.origin.gh-resolved", "base")
	assert.Equal(p, p.reviewPull(0, "--fix").Findings[0].FixingCommit, p.pull.Head())
}
