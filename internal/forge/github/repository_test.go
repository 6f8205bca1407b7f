package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var app = githubapi.User{Login: "github-actions", Bot: true}

func wantRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	wantError(t, err, words...)
	if !errors.Is(err, forge.ErrRefused) {
		t.Errorf("%v is no refusal", err)
	}
}

// proposal pushes the head to a new branch of a place.
func (r *rig) proposal(from forge.Place, branch string) forge.Proposal {
	r.git("push", r.Path(from.Owner), "HEAD:refs/heads/"+branch)
	return forge.Proposal{Marker: branch, Title: "Title", Body: "Body", From: from, Branch: branch, Base: "main"}
}

func TestWatchingQuietPullRequestsIsFree(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	ctx, heads, push := t.Context(), []string{r.pull.Head()}, []string{"push", r.bare}
	for n := 1; n < 100; n++ {
		heads = append(heads, r.git("commit-tree", "-p", "HEAD", "-m", fmt.Sprint(n), "HEAD^{tree}"))
		push = append(push, fmt.Sprint(heads[n], ":refs/heads/topic-", n))
	}
	r.git(push...)
	for n := 1; n < 100; n++ {
		r.Open(githubapi.Proposal{Head: fmt.Sprint("topic-", n)})
	}
	issue := r.OpenIssue(stranger, "Title", "Body")
	issue.Label(writer, "go")
	issue.AddComment(githubapi.Comment{Author: writer, Body: "Yes."})
	issue.AddComment(githubapi.Comment{Author: githubapi.User{}, Body: "From a deleted account."})
	poll := func() map[int]string {
		for _, head := range heads {
			assert.Must(r.repo.Runs(ctx, head))
		}
		assert.Must(r.repo.Issues(ctx, "go"))
		assert.Must(r.repo.Issue(ctx, issue.Number))
		assert.Must(r.repo.Comments(ctx, issue.Number))
		assert.Must(r.repo.Blockers(ctx, issue.Number))
		return assert.Must(r.repo.Stamps(ctx))
	}
	stamps, spent := poll(), r.Points()
	assert.Equal(t, 100, len(stamps))
	assert.Equal(t, githubapi.Points{REST: 208, GraphQL: 1}, spent)
	assert.Equal(t, stamps, poll())
	assert.Equal(t, spent, r.Points())

	// The first page stays as it is, though it now has a next one.
	added := assert.Must(r.repo.Propose(ctx, r.proposal(r.place, "added")))
	assert.Equal(t, true, assert.Must(r.repo.Stamps(ctx))[added.Number] != "")
}

func TestAnAppKnowsItsOwnPostsAndMayPush(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	ctx := t.Context()
	r.SignIn(app)
	r.pull.AddComment(githubapi.Comment{Author: githubapi.User{Login: app.Login}, Body: "A namesake's " + forge.Hidden("m")})
	r.pull.AddComment(githubapi.Comment{Author: githubapi.User{Login: "linter", Bot: true}, Body: "A bot's."})
	for range 2 {
		assert.NoError(t, r.repo.Post(ctx, 1, "m", "Mine."))
	}
	comments := assert.Must(r.repo.Comments(ctx, 1))
	assert.Equal(t, 3, len(comments))
	assert.Equal(t, []bool{false, false, true}, []bool{comments[0].Own, comments[1].Own, comments[2].Has("m")})
	// Both APIs give a comment the same ID, and a bot the same name.
	assert.Equal(t, comments[1], assert.Must(r.client.Remarks(ctx))[1].Comments[0])
	assert.Equal(t, forge.About{DefaultBranch: "main", CanPush: true}, assert.Must(r.repo.About(ctx)))
	_, err := r.repo.Fork(ctx)
	wantError(t, err, "a token that may fork")
}

func TestAContributorKnowsWritersByTheirReviews(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.SignIn(githubapi.User{Login: "contributor"})
	r.thread(1, writer, stranger)
	for _, author := range []githubapi.User{writer, stranger, {Login: githubapi.Owner}} {
		r.pull.AddComment(githubapi.Comment{Author: author, Body: "Words."})
	}
	r.pull.AddReview(githubapi.Review{Author: writer, Event: "COMMENT"})
	r.pull.AddReview(githubapi.Review{Author: stranger, Event: "COMMENT"})
	var got []bool
	for _, thread := range append(r.threads(), assert.Must(r.client.Remarks(t.Context()))...) {
		for _, comment := range thread.Comments {
			got = append(got, comment.CanWrite)
		}
	}
	assert.Equal(t, []bool{true, false, true, false, true}, got)
	assert.Equal(t, 3, r.count(githubapi.GetPermission))
}

func TestAForkIsFoundUnderAnyName(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.SignIn(stranger)
	r.Fork(stranger.Login, "renamed")
	fork := assert.Must(r.repo.Fork(t.Context()))
	assert.Equal(t, r.place.Site()+"/stranger/renamed", fork.WebURL)
	pull := assert.Must(r.repo.Propose(t.Context(), r.proposal(fork, "topic")))
	assert.Equal(t, []any{2, true, fork.WebURL + ".git"}, []any{pull.Number, pull.Fork, pull.HeadCloneURL})
	_, err := r.repo.Pull(2).Merge(t.Context(), forge.Merge{Head: pull.HeadSHA})
	wantRefusal(t, err, "may not merge", "somebody with write access")
}

func TestRefusedProposals(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.Configure(githubapi.Settings{NoDrafts: true})
	proposal := r.proposal(r.place, "other")
	proposal.Draft = true
	_, err := r.repo.Propose(t.Context(), proposal)
	wantRefusal(t, err, "Draft pull requests are not supported", "without --draft")
	proposal.Draft, proposal.Base = false, "gone"
	_, err = r.repo.Propose(t.Context(), proposal)
	wantError(t, err, "the base is invalid")
	proposal.Base, proposal.Title, proposal.Body = "main", strings.Repeat("長", 300), strings.Repeat("長", 70_000)
	assert.Contains(t, assert.Must(r.repo.Propose(t.Context(), proposal)).Body, forge.Hidden("other"))
}

func TestAnAdminOverridesNoRuleOfMerging(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.Grant(r.Viewer().Login, githubapi.Admin)
	merge := forge.Merge{Head: r.pull.Head(), Strategy: drover.StrategyMerge}
	for _, c := range []struct {
		githubapi.Settings
		githubapi.Protection
		want string
	}{
		{Settings: githubapi.Settings{Forbidden: []string{"merge"}}, want: "does not allow the strategy merge): set strategy"},
		{Protection: githubapi.Protection{LinearHistory: true}, want: "does not allow the strategy merge"},
		{Protection: githubapi.Protection{Methods: []string{"squash"}}, want: "does not allow the strategy merge"},
		{Protection: githubapi.Protection{MergeQueue: true}, want: "merge queue): add it to that queue"},
		{Protection: githubapi.Protection{Checks: []string{"test"}}, want: "a rule of its base branch"},
		{Protection: githubapi.Protection{Approvals: 1}, want: "ask for a review"},
	} {
		r.Configure(c.Settings)
		r.Protect("main", c.Protection)
		_, err := r.client.Merge(t.Context(), merge)
		wantRefusal(t, err, c.want)
	}
	r.Protect("main", githubapi.Protection{Methods: []string{"merge"}})
	r.pull.SetMerge(githubapi.Merge{State: "UNKNOWN"})
	_, err := r.client.Merge(t.Context(), merge)
	wantRefusal(t, err, "not yet worked out")
	assert.Equal(t, 0, r.count(githubapi.MergePull))
	r.pull.SetMerge(githubapi.Merge{})
	assert.Equal(t, false, assert.Must(r.client.Merge(t.Context(), merge)).Open)
}

func TestAPushAtTheLastMomentIsNotMerged(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	seen, later := r.pull.Head(), r.git("commit-tree", "-p", "HEAD", "-m", "Later", "HEAD^{tree}")
	r.Hook(func(call githubapi.Call, moment githubapi.Moment) {
		if call.Operation == githubapi.MergePull && moment == githubapi.Before {
			r.git("push", r.bare, later+":refs/heads/topic")
		}
	})
	_, err := r.client.Merge(t.Context(), forge.Merge{Head: seen})
	wantRefusal(t, err, "Head branch was modified")
	assert.Equal(t, true, r.pull.IsOpen())
}

func TestAJourneyWritesOnceDespiteEachFault(t *testing.T) {
	for _, fault := range githubapi.Passing() {
		t.Run(string(fault), func(t *testing.T) {
			r := start(t, githubapi.Proposal{})
			ctx, failed := t.Context(), map[githubapi.Operation]bool{}
			r.Inject(func(call githubapi.Call) githubapi.Fault {
				if failed[call.Operation] {
					return githubapi.None
				}
				failed[call.Operation] = true
				return fault
			})
			issue := r.OpenIssue(stranger, "Title", "Body")
			issue.Label(writer, "go")
			listed := assert.Must(r.repo.Issues(ctx, "go"))
			assert.Equal(t, true, assert.Must(r.repo.Labelling(ctx, listed[0], "go")).CanWrite)
			assert.NoError(t, r.repo.Post(ctx, issue.Number, "taken", "Taken."))

			fork := assert.Must(r.repo.Fork(ctx))
			r.git("ls-remote", fork.WebURL+".git")
			pull := assert.Must(r.repo.Propose(ctx, r.proposal(fork, "work")))
			r.SetCheck(pull.HeadSHA, githubapi.Check{Name: "test", State: "success", Run: true, WorkflowRun: "1", Log: "ok\n"})
			assert.Equal(t, "ok\n", assert.Must(r.repo.Log(ctx, assert.Must(r.repo.Runs(ctx, pull.HeadSHA))[0])))
			client := r.repo.Pull(pull.Number)
			assert.NoError(t, client.Edit(ctx, "", "work", fmt.Sprint("Closes #", issue.Number)))
			merged := assert.Must(client.Merge(ctx, forge.Merge{Head: pull.HeadSHA, Strategy: drover.StrategyRebase}))

			assert.Contains(t, r.git("ls-remote", r.bare, "main"), merged.MergeCommit+"\trefs")
			assert.Equal(t, []any{2, 1, false, false}, []any{len(r.Pulls()), len(issue.Comments()), issue.IsOpen(), merged.MergeCommit == ""})
		})
	}
}

func TestRunsAndTheirLogs(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	job := func(name, state, log string) githubapi.Check {
		return githubapi.Check{Name: name, State: state, Run: true, WorkflowRun: "1", Log: log}
	}
	expired := job("c expired", "failure", "")
	expired.Annotations = map[string]string{"a.go": "It broke."}
	r.SetChecks("sha",
		githubapi.Check{Name: "a status", State: "error", Description: "Broken"},
		githubapi.Check{Name: "b app", State: "failure", Run: true, Description: "Two faults", Text: "Details", Annotations: map[string]string{"b.go": "No."}},
		expired,
		job("d twice", "failure", "one\ntwo\n"), job("d twice", "success", "fine\n"),
		job("e again", "cancelled", "stopped\n"), job("e again", "success", "fine\n"),
		job("f long", "failure", strings.Repeat(strings.Repeat("長", 1000)+"\n", 1200)+"the end"))
	var got []string
	for _, run := range assert.Must(r.repo.Runs(t.Context(), "sha")) {
		log := assert.Must(r.repo.Log(t.Context(), run))
		if size := len(log); size > 1<<19 && size <= 1<<20 {
			log = "…" + log[size-8:]
		}
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", run.Name, run.State, run.Description, log))
	}
	assert.Equal(t, []string{
		"a status|failed|Broken|", "b app|failed|Two faults|Details\nb.go:1: failure: No.", "c expired|failed||a.go:1: failure: It broke.",
		"d twice|failed||one\ntwo\n", "e again|passed||fine\n", "f long|failed||…\nthe end",
	}, got)
}

func TestAServerWithoutDependenciesHasNoBlockers(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.Configure(githubapi.Settings{NoDependencies: true})
	issue := r.OpenIssue(writer, "Title", "")
	assert.Equal(t, 0, len(assert.Must(r.repo.Blockers(t.Context(), issue.Number))))
	_, err := r.repo.Blockers(t.Context(), issue.Number+1)
	assert.Equal(t, true, errors.Is(err, forge.ErrMissing))
}

func TestAKeptClientNoticesThatAccessWasTakenAway(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.pull.AddComment(githubapi.Comment{Author: writer, Body: "Words."})
	assert.Equal(t, true, assert.Must(r.repo.Comments(t.Context(), 1))[0].CanWrite)
	r.Grant(writer.Login, githubapi.Read)
	assert.Equal(t, false, assert.Must(r.repo.Comments(t.Context(), 1))[0].CanWrite)
}

func TestARenamedRepositoryIsNotElsewhere(t *testing.T) {
	const here, there = `{"number": 1, "repository_url": "/repos/acme/renamed"}`, `{"number": 2, "repository_url": "/repos/acme/other"}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(map[string]string{
			"": `{"full_name": "acme/renamed"}`, "/issues/1": here, "/issues/2": there,
			"/issues/3/dependencies/blocked_by": "[" + here + "," + there + "]",
		}[strings.TrimPrefix(r.URL.Path, "/api/v3/repos/acme/widgets")]))
	}))
	defer server.Close()
	repo := open(t, forge.Place{Owner: "acme", Name: "widgets", APIURL: server.URL}, "token", forge.Options{})
	assert.Equal(t, 1, assert.Must(repo.Issue(t.Context(), 1)).Number)
	_, err := repo.Issue(t.Context(), 2)
	wantError(t, err, "moved to acme/other")
	assert.Equal(t, []forge.Blocker{{Number: 1}, {Number: 2, Elsewhere: "acme/other"}}, assert.Must(repo.Blockers(t.Context(), 3)))
}
