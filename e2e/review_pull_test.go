package e2e_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
)

const twoFindings = `if grep -q BUG app.txt; then report "$(finding app.txt 2),$(finding far.txt 9 'Mend this too.')"; else clean; fi`

func TestPullGetsPostsOnlyWhenAsked(t *testing.T) {
	p := newProposer(t, cast{reviewer: twoFindings, judge: actOnAll})
	head := p.pull.Head()
	p.equal(drover.VerdictFindingsPresent, p.reviewPull(1).Verdict)
	p.equal(false, slices.ContainsFunc(p.github.Calls(), func(call githubapi.Call) bool { return call.Operation.Writes() }))

	p.equal(drover.VerdictFindingsPresent, p.reviewPull(1, "--post").Verdict)
	p.equal([]string{head}, p.reviewedCommits())
	body, threads := p.pull.Reviews()[0].Body, p.pull.Threads()
	p.contains(body, "far.txt:9", "Mend this too.")
	p.lacks(body, "Remove it.")
	p.equal(1, len(threads))
	p.equal([]any{"app.txt", 2, false}, []any{threads[0].File, threads[0].Line, threads[0].Resolved})
	p.contains(threads[0].Comments[0].Body, "A bug is here.", "Remove it.")
	p.equal(head, p.pull.Head())

	// A later review takes up that thread, and opens no other for what its judge merges with it.
	p.recast(cast{reviewer: twoFindings, judge: actOnAll + ` | sed 's/"index": 2,/& "duplicateOf": 0,/'`, fixer: tackleAll})
	p.reviewPull(0, "--fix")
	p.equal(1, len(p.pull.Threads()))
	p.settled(p.pull.Head(), p.pull.Threads()...)
	p.leftNothingBut()
}

func TestPullIsFixedAndMarkedReady(t *testing.T) {
	p := propose(newAuthor(t, cast{reviewer: twoFindings, judge: actOnAll, fixer: tackleAll}), githubapi.Proposal{Draft: true})
	reviewed := p.pull.Head()
	p.comment(teammate, "This needs a look.")
	p.pull.AddComment(githubapi.Comment{Author: teammate, Body: "Mind the whole."})
	p.write("app.txt", "one\nBUG\nunfinished\n")
	p.write("notes.txt", "mine\n")
	mine := func() []string {
		return []string{p.repo.Run("for-each-ref", "refs/heads"), p.repo.Run("branch", "--show-current"), p.repo.Run("status", "--porcelain"), p.read("app.txt")}
	}
	before := mine()

	p.equal(true, p.reviewPull(1, "--ready").Pull.Draft)
	p.equal(true, p.pull.IsDraft())

	review := p.reviewPull(0, "--fix", "--ready", "--verify", "! grep BUG app.txt")
	fixed := p.pull.Head()
	p.equal([]any{drover.VerdictClean, 2, fixed, true}, []any{review.Verdict, review.Rounds, review.Head, review.Verified})
	p.equal([]string{reviewed, "one\nfine"}, []string{p.origin.Run("rev-parse", "feature^"), p.origin.Run("show", "feature:app.txt")})
	p.equal([]string{reviewed, fixed}, p.reviewedCommits())
	p.equal([]int{4, 2}, []int{len(review.Findings), len(p.pull.Threads())})
	p.settled(fixed, p.pull.Threads()...)
	p.contains(p.prompts("*.fixer")[0], "Mind the whole.")
	p.equal([]bool{false, false, false}, []bool{p.pull.IsDraft(), review.Pull.Draft, review.Pull.ReadyToMerge})
	p.equal(before, mine())
	p.leftNothingBut()
}

func TestPullIsReadyByItsChecksAndWhatBlocksIt(t *testing.T) {
	p := propose(newAuthor(t, cast{reviewer: "clean"}), githubapi.Proposal{Draft: true})
	head := p.pull.Head()
	test := func(state string) {
		p.github.SetChecks(head, githubapi.Check{Name: "lint", State: "success"}, githubapi.Check{Name: "test", State: state, Run: true})
	}
	test("success")
	p.equal([]bool{false, true}, []bool{p.reviewPull(0).Pull.ReadyToMerge, p.pull.IsDraft()})
	test("failure")
	p.contains(p.exits(0, "review", "--pr", "1", "--ready").stdout.String(), "CI failed on the pull request; it is still a draft.")
	p.equal(true, p.pull.IsDraft())

	test("pending")
	p.pull.SetMerge(githubapi.Merge{Mergeable: "CONFLICTING", State: "DIRTY"})
	var readings atomic.Int32
	p.github.Hook(func(call githubapi.Call, moment githubapi.Moment) {
		if call.Operation == githubapi.GetCheckRuns && moment == githubapi.After && readings.Add(1) == 3 {
			test("success")
		}
	})
	pull := p.reviewPull(0, "--ready").Pull
	p.equal(drover.PullRequest{Number: 1, URL: pull.URL, Checks: drover.ChecksPassed, Block: drover.BlockConflicts}, *pull)
	p.pull.SetMerge(githubapi.Merge{})
	p.equal(true, p.reviewPull(0).Pull.ReadyToMerge)
}

func TestPullKeepsTheFixesOfARefusedPush(t *testing.T) {
	p := newProposer(t, cast{})
	reviewed := p.pull.Head()
	p.origin.Write("hooks/pre-receive", "#!/bin/sh\necho 'This branch is protected.' >&2\nexit 1\n")
	review := p.reviewPull(1, "--fix")
	p.equal([]any{drover.VerdictNotConverged, drover.FindingOpen, reviewed}, []any{review.Verdict, review.Findings[0].Status, p.pull.Head()})
	p.contains(string(review.Detail), "This branch is protected.")
	p.keptFixes(review)
}

// keptFixes checks that a fix which never arrived is on a branch that the report names, and is not claimed on GitHub.
func (p *proposer) keptFixes(review drover.Review) {
	p.Helper()
	kept := "drover/" + string(review.ID) + "-fix1"
	p.contains(p.exits(0, "show", string(review.ID)).stdout.String(), kept)
	p.equal("one\nfine", p.repo.Run("show", kept+":app.txt"))
	thread := p.pull.Threads()[0]
	p.equal([]any{false, 1}, []any{thread.Resolved, len(thread.Comments)})
	p.leftNothingBut(kept)
}

func TestPullThatClosesKeepsItsFixes(t *testing.T) {
	p := newProposer(t, cast{fixer: "gate fixing; fix"})
	id := p.beginReview("--pr", "1", "--fix")
	p.awaitGate("fixing")
	p.pull.Close()
	p.openGate("fixing")
	review := p.reviewFrom(5, "wait", id)
	p.contains(string(review.Detail), "is closed")
	p.keptFixes(review)
}

func TestPullWhoseHeadMovesGetsNoPost(t *testing.T) {
	p := newProposer(t, cast{reviewer: "gate reviewing; clean"})
	id := p.beginReview("--pr", "1", "--post")
	p.awaitGate("reviewing")
	p.pushElsewhere()
	p.openGate("reviewing")
	p.contains(string(p.reviewFrom(5, "wait", id).Detail), "head moved")
	p.equal([]string(nil), p.posts())
}

func TestPullWhoseHeadMovesIsFixedOnTop(t *testing.T) {
	p := newProposer(t, cast{fixer: "gate fixing; fix"})
	id := p.beginReview("--pr", "1", "--fix")
	p.awaitGate("fixing")
	theirs := p.pushElsewhere()
	p.openGate("fixing")
	p.equal(3, p.reviewFrom(0, "wait", id).Rounds)
	p.equal(theirs, p.origin.Run("rev-parse", "feature^"))
	p.equal(1, len(p.pull.Threads()))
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
	p.equal(promptCounts{}, p.asked())
	p.leftNothingBut()
}

func TestPullGoesToTheRepositoryThatGhWouldChoose(t *testing.T) {
	p := newProposer(t, cast{})
	site := strings.TrimSuffix(p.github.CloneURL, githubapi.Owner+"/"+githubapi.Name+".git")
	p.repo.Run("config", "url."+site+".insteadOf", "hub:")
	p.repo.Run("remote", "set-url", "origin", "hub:"+githubapi.Owner+"/"+githubapi.Name+".git")
	p.repo.Run("remote", "set-url", "--push", "origin", "hub:mine/"+githubapi.Name+".git")
	p.repo.Run("remote", "add", "upstream", "hub:other/"+githubapi.Name+".git")
	p.refuses("other/widgets#1", "--pr", "1")
	p.repo.Run("config", "remote.origin.gh-resolved", "base")
	p.equal(p.reviewPull(0, "--fix").Findings[0].FixingCommit, p.pull.Head())
}
