package gitea

import (
	"cmp"
	"context"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// reviews come oldest first. They include the one that the token's user has begun, if any.
func (c *client) reviews(ctx context.Context) ([]*sdk.PullReview, error) {
	reviews, err := list(ctx, c.repository, "the reviews of "+c.name(), func(r *sdk.PullReview) int64 { return r.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
			return api.ListPullReviews(c.Owner, c.Name, c.number, sdk.ListPullReviewsOptions{ListOptions: page})
		})
	slices.SortFunc(reviews, func(a, b *sdk.PullReview) int { return cmp.Compare(a.ID, b.ID) })
	return reviews, err
}

func (c *client) commentsOf(ctx context.Context, review *sdk.PullReview) ([]*sdk.PullReviewComment, error) {
	if review.CodeCommentsCount == 0 {
		return nil, nil
	}
	return read(ctx, c.repository, "the threads of "+c.name(), func(api *sdk.Client) ([]*sdk.PullReviewComment, *sdk.Response, error) {
		return api.ListPullReviewComments(c.Owner, c.Name, c.number, review.ID)
	})
}

// PostReview puts a comment without a file and a line in the review's body.
func (c *client) PostReview(ctx context.Context, review forge.Review) error {
	who, err := c.people(ctx)
	if err != nil {
		return err
	}
	inline, loose := wire.SplitInline(review.Comments)
	option := sdk.CreatePullReviewOptions{CommitID: review.Head, Body: wire.Marked(wire.Fold(review.Body, loose), review.Marker)}
	for _, comment := range inline {
		option.Comments = append(option.Comments, sdk.CreatePullReviewComment{
			Path: comment.File, NewLineNum: int64(comment.Line), Body: wire.Marked(comment.Body, comment.Marker),
		})
	}
	var reviews []*sdk.PullReview
	isPosted := func() (_ bool, err error) {
		reviews, err = c.reviews(ctx)
		return slices.ContainsFunc(reviews, func(r *sdk.PullReview) bool {
			return who.comment(r.ID, loginOf(r.Reviewer), r.Body).Has(review.Marker)
		}), err
	}
	return c.server.WriteOnce(ctx, "post a review on "+c.name(), isPosted, func() error { return c.submit(ctx, who, reviews, option) })
}

// submit is one try. Gitea adds the comments to the user's pending review one by one, and then submits all that is in
// it. So it would publish what the person has begun by hand, and repeat what a try that broke off has left.
func (c *client) submit(ctx context.Context, who *people, reviews []*sdk.PullReview, option sdk.CreatePullReviewOptions) error {
	for _, review := range reviews {
		if review.State != sdk.ReviewStatePending || loginOf(review.Reviewer) != who.self {
			continue
		}
		comments, err := c.commentsOf(ctx, review)
		if err != nil {
			return err
		}
		if byHand(review.Body) || slices.ContainsFunc(comments, func(c *sdk.PullReviewComment) bool { return byHand(c.Body) }) {
			return &wire.Failure{Kind: wire.Refused, Cause: "you have begun a review", Next: "submit or discard your pending review on Gitea, then try again"}
		}
		if _, err := c.api(ctx).DeletePullReview(c.Owner, c.Name, c.number, review.ID); err != nil {
			return err
		}
	}
	option.State = sdk.ReviewStateComment
	_, _, err := c.api(ctx).CreatePullReview(c.Owner, c.Name, c.number, option)
	return err
}

func byHand(body string) bool { return body != "" && !forge.EndsInMarker(body) }
