package github_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/github"
)

func TestPull(t *testing.T) {
	r := start(t, githubapi.Proposal{Title: "Change a line", Draft: true})
	r.edit("changed", "changed again")
	got, err := r.client.Pull(t.Context())
	r.ok(err)
	want := github.Pull{
		Number: 1, URL: r.place.WebURL + "/pull/1", Title: "Change a line", Open: true, Draft: true,
		HeadSHA: r.git("rev-parse", "HEAD"), HeadBranch: "topic", HeadCloneURL: r.CloneURL,
		BaseBranch: "main", BaseSHA: r.git("rev-parse", "HEAD~2"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAForkIsAForkAfterItIsDeleted(t *testing.T) {
	r := start(t, githubapi.Proposal{Fork: true})
	got, err := r.client.Pull(t.Context())
	r.ok(err)
	if !got.Fork || !strings.HasPrefix(r.git("ls-remote", got.HeadCloneURL, "topic"), got.HeadSHA) {
		t.Errorf("got %+v", got)
	}
	r.pull.DeleteFork()
	r.pull.Close()
	got, err = r.client.Pull(t.Context())
	r.ok(err)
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
	want := []github.Comment{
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
		if diff := cmp.Diff(want, r.threads()[0].Comments); diff != "" {
			t.Error(diff)
		}
	}
	if got := r.count(githubapi.GetPermission); got != 6 {
		t.Errorf("got %d look-ups, want one for each person in the open thread", got)
	}
}

func TestUnreadableAccessIsNoAccess(t *testing.T) {
	for fault, isKept := range map[githubapi.Fault]bool{githubapi.Forbidden: true, githubapi.ErrorBefore: false} {
		r := start(t, githubapi.Proposal{})
		r.thread(1, writer, writer)
		r.Inject(always(fault).Only(githubapi.GetPermission))
		if r.threads()[0].Comments[0].CanWrite || r.count(githubapi.GetPermission) > 10 {
			t.Errorf("%s gave access, or was tried for each comment", fault)
		}
		r.Inject(nil)
		if got := r.threads()[0].Comments[0].CanWrite; got == isKept {
			t.Errorf("once %s is over, access is %t", fault, got)
		}
	}
}

func TestChecksGreen(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	type checks = []githubapi.Check
	status := func(state string) githubapi.Check { return githubapi.Check{Name: "status", State: state} }
	run := func(state string) githubapi.Check { return githubapi.Check{Name: "run", State: state, Run: true} }
	many := slices.Repeat(checks{status("success"), run("success")}, 120)
	for _, c := range []struct {
		name   string
		checks checks
		want   bool
	}{
		{"none", nil, false},
		{"statuses alone", checks{status("success")}, true},
		{"runs alone", checks{run("success"), run("neutral"), run("skipped")}, true},
		{"a pending status", checks{status("pending"), run("success")}, false},
		{"a pending run", checks{status("success"), run("pending")}, false},
		{"a run that timed out", checks{run("timed_out")}, false},
		{"many", many, true},
		{"a failed run on the last page", slices.Concat(many, checks{run("failure")}), false},
		{"a failed status on the last page", slices.Concat(many, checks{status("error")}), false},
	} {
		head := r.pull.Head()
		r.SetChecks(head, c.checks...)
		if got, err := r.client.ChecksGreen(t.Context(), head); got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", c.name, got, err)
		}
	}
}
