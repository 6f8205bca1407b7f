package github_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// round makes each kind of write, and repeats it as a driver does after a crash.
func (r *rig) round(name string) {
	r.t.Helper()
	ctx := r.t.Context()
	before := len(r.pull.Threads())
	review := r.review(name, forge.Inline{Marker: name + "/F1", File: file, Line: changedLine, Body: "A bug"})
	for range 2 {
		assert.NoError(r.t, r.client.PostReview(ctx, review))
		id := r.pull.Threads()[before].ID
		assert.NoError(r.t, r.client.Reply(ctx, id, name+"/fixed", "Fixed"))
		assert.NoError(r.t, r.client.Resolve(ctx, id))
		assert.NoError(r.t, r.client.MarkReady(ctx))
	}
}

func (r *rig) wantRounds(rounds int) {
	r.t.Helper()
	reviews, threads := r.pull.Reviews(), r.pull.Threads()
	if len(reviews) != rounds || len(threads) != rounds || r.pull.IsDraft() {
		r.t.Fatalf("after %d rounds: %d reviews, %d threads, draft %t", rounds, len(reviews), len(threads), r.pull.IsDraft())
	}
	for i, thread := range threads {
		if len(thread.Comments) != 2 || !thread.Resolved || reviews[i].Event != "COMMENT" {
			r.t.Errorf("round %d left %+v and %+v", i, reviews[i], thread)
		}
	}
}

func TestEachWriteHappensOnceDespiteEachFault(t *testing.T) {
	for _, fault := range append(githubapi.Passing(), githubapi.UntoldLimit) {
		t.Run(string(fault), func(t *testing.T) {
			r := start(t, githubapi.Proposal{Draft: true})
			failed := map[githubapi.Operation]bool{}
			r.Inject(func(call githubapi.Call) githubapi.Fault {
				if !call.Operation.Writes() || failed[call.Operation] {
					return githubapi.None
				}
				failed[call.Operation] = true
				return fault
			})
			var effects atomic.Int32 // A dropped connection orders nothing.
			r.Hook(func(call githubapi.Call, moment githubapi.Moment) {
				if call.Operation.Writes() && moment == githubapi.After {
					effects.Add(1)
				}
			})
			r.round("one")
			r.wantRounds(1)
			if len(failed) != 4 || effects.Load() != 4 {
				t.Errorf("%d writes failed and %d took effect, want 4 of each", len(failed), effects.Load())
			}
		})
	}
}

func TestNothingIsPostedTwiceInAStorm(t *testing.T) {
	r := start(t, githubapi.Proposal{Draft: true})
	r.SignIn(githubapi.User{Login: "github-actions", Bot: true})
	const rounds = 15
	for seed := range uint64(rounds) {
		r.Inject(githubapi.Seeded(seed, 0.4))
		r.round(fmt.Sprint("round ", seed))
	}
	r.wantRounds(rounds)
	for i, thread := range r.threads() {
		if first := thread.Comments[0]; !first.Has(fmt.Sprint("round ", i, "/F1")) || first.Has(fmt.Sprint("round ", i, "/F")) {
			t.Errorf("thread %d begins with %q", i, first.Body)
		}
	}
}

func TestANewClientFindsWhatADeadOnePosted(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	for range 120 {
		r.pull.AddReview(githubapi.Review{Author: writer})
	}
	id := r.thread(1, slices.Repeat([]githubapi.User{writer}, 120)...)
	review := r.review("review")
	for _, post := range []func(context.Context, *github.Client) error{
		func(ctx context.Context, c *github.Client) error { return c.PostReview(ctx, review) },
		func(ctx context.Context, c *github.Client) error { return c.Reply(ctx, id, "reply", "Fixed") },
	} {
		ctx, die := context.WithCancel(t.Context())
		r.Inject(githubapi.Script(githubapi.DropAfter).Only(githubapi.PostReview, githubapi.PostReply))
		r.Hook(func(call githubapi.Call, moment githubapi.Moment) {
			if call.Operation.Writes() && moment == githubapi.After {
				die()
			}
		})
		if err := post(ctx, r.client); !errors.Is(err, context.Canceled) {
			t.Fatalf("the first client got %v", err)
		}
		assert.NoError(r.t, post(t.Context(), r.newClient(forge.Options{FirstDelay: time.Microsecond})))
	}
	if reviews, comments := len(r.pull.Reviews()), len(r.pull.Threads()[0].Comments); reviews != 121 || comments != 121 {
		t.Errorf("got %d reviews and %d comments, want 121 of each", reviews, comments)
	}
}

func TestOnlyOurOwnMarkersCount(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	const copied = "<!-- drover:mark -->"
	id := r.thread(1, r.Viewer())
	r.pull.AddReview(githubapi.Review{Author: stranger, Body: copied})
	r.pull.AddReply(id, githubapi.Comment{Author: stranger, Body: copied})
	assert.NoError(r.t, r.client.Reply(t.Context(), id, "quote", "They wrote "+copied))
	assert.NoError(r.t, r.client.Reply(t.Context(), id, "mark", "Fixed"))
	assert.NoError(r.t, r.client.PostReview(t.Context(), r.review("mark")))

	var has, marked []bool
	for _, comment := range r.threads()[0].Comments {
		has, marked = append(has, comment.Has("mark")), append(marked, comment.Marked())
	}
	if !slices.Equal(has, []bool{false, false, false, true}) || !slices.Equal(marked, []bool{false, false, true, true}) {
		t.Errorf("Has gives %v and Marked %v", has, marked)
	}
	if reviews := r.pull.Reviews(); len(reviews) != 2 || !strings.HasSuffix(reviews[1].Body, copied) {
		t.Errorf("got %+v", reviews)
	}
}

func TestRefusedCommentsGoInTheBody(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	review := r.review("review",
		forge.Inline{Marker: "F1", File: file, Line: changedLine, Body: "In the diff" + strings.Repeat("!", 70_000)},
		forge.Inline{Marker: "F2", File: file, Line: changedLine + 4, Body: "Outside it"})
	r.Inject(githubapi.Script(githubapi.ErrorAfter, githubapi.None, githubapi.DropAfter).Only(githubapi.PostReview))
	assert.NoError(r.t, r.client.PostReview(t.Context(), review))
	assert.NoError(r.t, r.client.PostReview(t.Context(), review))
	reviews := r.pull.Reviews()
	if len(reviews) != 1 || len(r.pull.Threads()) != 0 {
		t.Fatalf("got %d reviews and %d threads", len(reviews), len(r.pull.Threads()))
	}
	for _, want := range []string{"Summary", file + ":20`\nIn the diff", file + ":24`\nOutside it"} {
		if !strings.Contains(reviews[0].Body, want) {
			t.Errorf("the body lacks %q", want)
		}
	}
}

func TestACommentWithoutALineLeavesTheOthersInline(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	review := r.review("review",
		forge.Inline{Marker: "F1", File: file, Body: "On the whole file"},
		forge.Inline{Marker: "F2", File: file, Line: changedLine + 3, Body: "In the context"})
	r.edit("changed", "moved on")
	assert.NoError(r.t, r.client.PostReview(t.Context(), review))
	got := r.pull.Reviews()[0]
	if !strings.Contains(got.Body, "On the whole file") || got.Commit != review.Head || len(r.pull.Threads()) != 1 {
		t.Errorf("got %+v and %+v", got, r.pull.Threads())
	}
}

func TestLongBodiesKeepTheirMarkers(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	long := strings.Repeat("長", 70_000)
	review := r.review("review", forge.Inline{Marker: "F1", File: file, Line: changedLine, Body: long})
	review.Body = long
	for range 2 {
		assert.NoError(r.t, r.client.PostReview(t.Context(), review))
		assert.NoError(r.t, r.client.Reply(t.Context(), r.threads()[0].ID, "reply", long))
	}
	comments := r.threads()[0].Comments
	if len(r.pull.Reviews()) != 1 || len(comments) != 2 || !comments[0].Has("F1") || len([]rune(comments[1].Body)) != 65_536 {
		t.Errorf("got %d reviews and %d comments", len(r.pull.Reviews()), len(comments))
	}
}

func TestAReviewBegunByHandIsLeftAlone(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	id := r.thread(1, writer)
	r.pull.AddReply(id, githubapi.Comment{Author: r.Viewer(), Pending: true})
	wantError(t, r.client.Reply(t.Context(), id, "reply", "Fixed"), "submit or discard")
	wantError(t, r.client.PostReview(t.Context(), r.review("review")), "submit or discard")
}
