package gitea

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Gitea's API has no threads, only the comments of reviews, and no call to reply or to resolve. So an answer is a new
// review's comment on the same line, and starts with one of these markers and its thread's id.
const (
	answers = "answers-"
	settles = "settles-"
)

type thread struct {
	forge.Thread
	first *sdk.PullReviewComment
	// reviews are those that its comments belong to. A reply on Gitea's pages joins one of them.
	reviews []int64
	settled bool
}

// takes reports whether a person's comment continues the thread.
func (t *thread) takes(c *sdk.PullReviewComment) bool {
	sameLine := c.Path == t.first.Path && c.LineNum == t.first.LineNum && c.OldLineNum == t.first.OldLineNum
	return sameLine && !t.settled && (!t.Resolved || slices.Contains(t.reviews, c.ReviewID))
}

// weave sorts comments, oldest first, into threads. Each finding of drover's has its own, even on the same line. What is
// said after a thread was settled starts another, so that it is heard.
func (p *people) weave(comments []*sdk.PullReviewComment) (threads []*thread) {
	for _, c := range comments {
		comment := p.comment(c.ID, loginOf(c.Reviewer), c.Body)
		var home *thread
		for _, t := range threads {
			if comment.Has(answers+t.ID) || comment.Has(settles+t.ID) {
				home, t.settled = t, t.settled || comment.Has(settles+t.ID)
				_, comment.Body, _ = strings.Cut(comment.Body, "\n\n")
				break
			}
			if !comment.Marked() && t.takes(c) && (home == nil || slices.Contains(t.reviews, c.ReviewID) || !slices.Contains(home.reviews, c.ReviewID)) {
				home = t
			}
		}
		if home == nil {
			home = &thread{Thread: forge.Thread{ID: comment.ID, File: c.Path, Line: int(cmp.Or(c.LineNum, c.OldLineNum))}, first: c}
			threads = append(threads, home)
		}
		home.Resolved = home.Resolved || home.settled || c.Resolver != nil
		home.Comments, home.reviews = append(home.Comments, comment), append(home.reviews, c.ReviewID)
	}
	return threads
}

func (c *client) threads(ctx context.Context, who *people) ([]*thread, []*sdk.PullReview, error) {
	reviews, err := c.reviews(ctx)
	if err != nil {
		return nil, nil, err
	}
	var all []*sdk.PullReviewComment
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending {
			continue
		}
		comments, err := c.commentsOf(ctx, review)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, comments...)
	}
	slices.SortFunc(all, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return who.weave(all), reviews, nil
}

// Threads never calls one outdated, which the API does not tell.
func (c *client) Threads(ctx context.Context) (threads []forge.Thread, _ error) {
	who, err := c.people(ctx)
	if err != nil {
		return nil, err
	}
	woven, _, err := c.threads(ctx, who)
	for _, t := range woven {
		if !t.Resolved {
			if err := who.vouch(ctx, t.Comments); err != nil {
				return nil, err
			}
		}
		threads = append(threads, t.Thread)
	}
	return threads, err
}

func (c *client) Reply(ctx context.Context, thread, marker, answer string) error {
	return c.answer(ctx, answers, thread, marker, answer)
}

func (c *client) Settle(ctx context.Context, thread, marker, answer string) error {
	return c.answer(ctx, settles, thread, marker, answer)
}

func (c *client) answer(ctx context.Context, how, id, marker, body string) error {
	who, err := c.people(ctx)
	if err != nil {
		return err
	}
	var to *thread
	var reviews []*sdk.PullReview
	isPosted := func() (_ bool, err error) {
		var threads []*thread
		if threads, reviews, err = c.threads(ctx, who); err != nil {
			return false, err
		}
		i := slices.IndexFunc(threads, func(t *thread) bool { return t.ID == id })
		if i < 0 {
			return false, &wire.Failure{Kind: wire.Missing, Cause: "the thread is gone", Next: "look at the pull request on Gitea"}
		}
		to = threads[i]
		return hasMarker(to.Comments, marker), nil
	}
	return c.server.WriteOnce(ctx, "reply on "+c.name(), isPosted, func() error {
		return c.submit(ctx, who, reviews, sdk.CreatePullReviewOptions{Comments: []sdk.CreatePullReviewComment{{
			Path: to.File, NewLineNum: int64(to.first.LineNum), OldLineNum: int64(to.first.OldLineNum),
			Body: forge.Hidden(how+id) + "\n\n" + wire.Marked(body, marker),
		}}})
	})
}
