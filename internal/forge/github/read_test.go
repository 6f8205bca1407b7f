package github_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var ignoreID = cmpopts.IgnoreFields(forge.Comment{}, "ID")

func TestAForkIsAForkAfterItIsDeleted(t *testing.T) {
	r := start(t, githubapi.Proposal{Fork: true})
	got, err := r.client.Pull(t.Context())
	assert.NoError(r.t, err)
	if !got.Fork || !strings.HasPrefix(r.git("ls-remote", got.HeadCloneURL, "topic"), got.HeadSHA) {
		t.Errorf("got %+v", got)
	}
	r.pull.DeleteFork()
	r.pull.Close()
	got, err = r.client.Pull(t.Context())
	assert.NoError(r.t, err)
	if !got.Fork || got.HeadCloneURL != "" || got.Open {
		t.Errorf("after the fork was deleted: %+v", got)
	}
}

func TestThreadsAndCommentsArePaged(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	var ids []string
	for i := range 205 {
		comments := 1
		if i == 150 {
			comments = 230
		}
		ids = append(ids, r.thread(1, slices.Repeat([]githubapi.User{writer}, comments)...))
	}
	r.Inject(githubapi.Seeded(1, 0.5))
	threads := r.threads()
	if len(threads) != len(ids) || len(threads[150].Comments) != 230 {
		t.Fatalf("got %d threads", len(threads))
	}
	for i, thread := range threads {
		for n, comment := range thread.Comments {
			if thread.ID != ids[i] || comment.Body != fmt.Sprint("comment ", n) || !comment.CanWrite {
				t.Fatalf("comment %d of thread %d, %s, is %+v", n, i, thread.ID, comment)
			}
		}
	}
}

func TestThreadsFollowTheHead(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	for _, line := range []int{changedLine, 30, 0} {
		r.thread(line, writer)
	}
	r.pull.AddThread(githubapi.Thread{File: file, Line: 1, Comments: []githubapi.Comment{{Author: r.Viewer(), Pending: true}}})
	r.edit("changed", "fixed\nat length")
	var got []string
	for _, thread := range r.threads() {
		got = append(got, fmt.Sprintf("%s:%d %t", thread.File, thread.Line, thread.Outdated))
	}
	if diff := cmp.Diff([]string{file + ":20 true", file + ":31 false", file + ":0 false"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWriteAccess(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.thread(1, writer, stranger, r.Viewer(), githubapi.User{}, githubapi.User{Login: "writer", Bot: true},
		githubapi.User{Login: "admin", Access: githubapi.Admin},
		githubapi.User{Login: "maintainer", Access: githubapi.Maintain},
		githubapi.User{Login: "triager", Access: githubapi.Triage})
	r.pull.SetResolved(r.thread(2, githubapi.User{Login: "elsewhere", Access: githubapi.Admin}), true)
	want := []forge.Comment{
		{Author: "writer", CanWrite: true},
		{Author: "stranger"},
		{Author: r.Viewer().Login, Own: true, CanWrite: true},
		{Author: "ghost"},
		{Author: "writer", Bot: true},
		{Author: "admin", CanWrite: true},
		{Author: "maintainer", CanWrite: true},
		{Author: "triager"},
	}
	for i := range want {
		want[i].Body = fmt.Sprint("comment ", i)
	}
	for range 2 {
		if diff := cmp.Diff(want, r.threads()[0].Comments, ignoreID); diff != "" {
			t.Error(diff)
		}
	}
	if got, points := r.count(githubapi.GetPermission), r.Points().REST; got != 12 || points != 6 {
		t.Errorf("got %d look-ups for %d points, want one for each person in the open thread, and the second for free", got, points)
	}
}

func TestUnreadableAccessIsNoAccess(t *testing.T) {
	for fault, isKept := range map[githubapi.Fault]bool{githubapi.Forbidden: true, githubapi.ErrorBefore: false} {
		r := start(t, githubapi.Proposal{})
		r.pull.AddComment(githubapi.Comment{Author: writer, Body: "One."})
		r.pull.AddComment(githubapi.Comment{Author: writer, Body: "Two."})
		canWrite := func() bool {
			remarks, err := r.client.Remarks(t.Context())
			assert.NoError(t, err)
			return remarks[0].Comments[0].CanWrite
		}
		r.Inject(always(fault).Only(githubapi.GetPermission))
		if canWrite() || r.count(githubapi.GetPermission) > 10 {
			t.Errorf("%s gave access, or was tried for each comment", fault)
		}
		r.Inject(nil)
		if got := canWrite(); got == isKept {
			t.Errorf("once %s is over, access is %t", fault, got)
		}
	}
}

func TestRemarks(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	convinced := githubapi.User{Login: "convinced", Access: githubapi.Write}
	for range 100 {
		r.pull.AddComment(githubapi.Comment{Author: writer, Body: "Old.", Hidden: true})
	}
	r.pull.AddComment(githubapi.Comment{Author: writer, Body: "Add a test."})
	r.pull.AddComment(githubapi.Comment{Author: stranger, Body: "> <!-- drover:m -->"})
	r.pull.AddComment(githubapi.Comment{Author: r.Viewer(), Body: "By hand."})
	assert.NoError(r.t, r.client.PostReview(t.Context(), r.review("m")))
	for _, review := range []githubapi.Review{
		{Author: writer, Event: "REQUEST_CHANGES", Body: "Split it."},
		{Author: writer, Event: "REQUEST_CHANGES"},
		{Author: writer, Event: "REQUEST_CHANGES", Body: "Dismissed.", Dismissed: true},
		{Author: writer, Event: "COMMENT", Body: "Another drover's.\n\n<!-- drover:n -->"},
		{Author: r.Viewer(), Body: "Not submitted."},
		{Author: convinced, Event: "REQUEST_CHANGES", Body: "No."},
		{Author: convinced, Event: "APPROVE", Body: "Yes, but rename it."},
	} {
		r.pull.AddReview(review)
	}
	remarks, err := r.client.Remarks(t.Context())
	assert.NoError(r.t, err)
	got, ids := []forge.Comment{}, map[string]bool{}
	for _, remark := range remarks {
		got, ids[remark.ID] = append(got, remark.Comments...), remark.Remark
	}
	want := []forge.Comment{
		{Author: "writer", Body: "Add a test.", CanWrite: true},
		{Author: "stranger", Body: "> <!-- drover:m -->"},
		{Author: r.Viewer().Login, Body: "By hand.", Own: true, CanWrite: true},
		{Author: "writer", Body: "Requests changes: Split it.", CanWrite: true},
		{Author: "convinced", Body: "Yes, but rename it.", CanWrite: true},
	}
	if diff := cmp.Diff(want, got, ignoreID); diff != "" || len(ids) != len(want) || !ids[remarks[0].ID] {
		t.Error(diff, ids)
	}
}

func TestChecks(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	client, head := r.client, r.pull.Head()
	r.repo.WorkflowRun = "7"
	type checks = []githubapi.Check
	status := func(state string) githubapi.Check { return githubapi.Check{Name: "status", State: state} }
	run := func(state string) githubapi.Check { return githubapi.Check{Name: "run", State: state, Run: true} }
	job := func(of string) githubapi.Check {
		return githubapi.Check{Name: "job", State: "pending", Run: true, WorkflowRun: of}
	}
	many := slices.Repeat(checks{status("success"), run("success")}, 120)
	for _, c := range []struct {
		name   string
		checks checks
		want   drover.Checks
	}{
		{"none", nil, drover.ChecksNone},
		{"statuses alone", checks{status("success")}, drover.ChecksPassed},
		{"runs alone", checks{run("success"), run("neutral"), run("skipped")}, drover.ChecksPassed},
		{"a pending status", checks{status("pending"), run("success")}, drover.ChecksPending},
		{"a pending run", checks{status("success"), run("pending")}, drover.ChecksPending},
		{"a run that timed out", checks{status("pending"), run("timed_out")}, drover.ChecksFailed},
		{"many", many, drover.ChecksPassed},
		{"a failed run on the last page", slices.Concat(many, checks{run("failure")}), drover.ChecksFailed},
		{"a failed status on the last page", slices.Concat(many, checks{status("error")}), drover.ChecksFailed},
		{"drover's own job", checks{run("success"), job("7")}, drover.ChecksPassed},
		{"a job beside drover's", checks{job("7"), job("7")}, drover.ChecksPending},
		{"another workflow's job", checks{job("71")}, drover.ChecksPending},
	} {
		r.SetChecks(head, c.checks...)
		if got := client.Checks(t.Context(), head); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
	r.Inject(always(githubapi.Forbidden).Only(githubapi.GetCheckRuns))
	if got := client.Checks(t.Context(), head); got != drover.ChecksUnknown {
		t.Errorf("checks that may not be read are %s", got)
	}
}

func TestPendingChecksAreAwaitedForAWhile(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	head := r.pull.Head()
	r.SetChecks(head, githubapi.Check{Name: "test", State: "pending"})
	if got := forge.AwaitChecks(t.Context(), r.client, head, forge.Options{FirstDelay: time.Microsecond}); got != drover.ChecksPending || r.count(githubapi.GetStatuses) != 121 {
		t.Errorf("got %s after %d readings", got, r.count(githubapi.GetStatuses))
	}
	options := forge.Options{FirstDelay: time.Microsecond, OnWait: func(time.Time, string) {
		r.SetChecks(head, githubapi.Check{Name: "test", State: "success"})
	}}
	if got := forge.AwaitChecks(t.Context(), r.client, head, options); got != drover.ChecksPassed {
		t.Errorf("got %s", got)
	}
}

func TestBlock(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	want := func(when any, want drover.MergeBlock) {
		t.Helper()
		if got := r.client.Block(t.Context()); got != want {
			t.Errorf("%+v: got %q, want %q", when, got, want)
		}
	}
	for merge, block := range map[githubapi.Merge]drover.MergeBlock{
		{Decision: "APPROVED"}: "", {State: "HAS_HOOKS"}: "", {State: "UNSTABLE"}: "",
		{Mergeable: "CONFLICTING", State: "DIRTY", Decision: "REVIEW_REQUIRED"}: drover.BlockConflicts,
		{State: "BLOCKED", Decision: "CHANGES_REQUESTED"}:                       drover.BlockChangesRequested,
		{State: "BLOCKED", Decision: "REVIEW_REQUIRED"}:                         drover.BlockReviewRequired,
		{State: "BEHIND"}:      drover.BlockBehind,
		{State: "BLOCKED"}:     drover.BlockRules,
		{Mergeable: "UNKNOWN"}: drover.BlockUnknown,
		{State: "UNKNOWN"}:     drover.BlockUnknown,
	} {
		r.pull.SetMerge(merge)
		want(merge, block)
	}

	r.pull.SetMerge(githubapi.Merge{Mergeable: "UNKNOWN", State: "UNKNOWN"})
	r.Hook(func(_ githubapi.Call, moment githubapi.Moment) {
		if moment == githubapi.After {
			r.pull.SetMerge(githubapi.Merge{})
		}
	})
	want("once GitHub has worked it out", "")
	r.pull.AddReview(githubapi.Review{Author: stranger, Event: "REQUEST_CHANGES"})
	want("a stranger's request", "")
	r.pull.AddReview(githubapi.Review{Author: writer, Event: "REQUEST_CHANGES"})
	r.pull.AddReview(githubapi.Review{Author: writer, Event: "COMMENT"})
	want("a writer's request, with no rule", drover.BlockChangesRequested)
	r.pull.AddReview(githubapi.Review{Author: writer, Event: "APPROVE"})
	want("their approval", "")
	r.Inject(always(githubapi.Forbidden))
	want("a refusal", drover.BlockUnknown)
}
