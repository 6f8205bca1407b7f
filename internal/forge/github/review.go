package github

import (
	"context"
	"slices"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// PostReview posts a review unless its marker is there already. A comment without a file and a line goes in the
// review's body. So do all of them, and start no threads, if GitHub refuses any.
func (c *Client) PostReview(ctx context.Context, review forge.Review) error {
	inline, loose := wire.SplitInline(review.Comments)
	err := c.postReview(ctx, review, inline, loose)
	if len(inline) > 0 && wire.IsKind(err, wire.Invalid) {
		return c.postReview(ctx, review, nil, review.Comments)
	}
	return err
}

func (c *Client) postReview(ctx context.Context, review forge.Review, inline, inBody []forge.Inline) error {
	request := &rest.PullRequestReviewRequest{
		CommitID: &review.Head, Event: new("COMMENT"), Body: new(wire.Marked(wire.Fold(review.Body, inBody), review.Marker)),
	}
	for _, comment := range inline {
		request.Comments = append(request.Comments, &rest.DraftReviewComment{
			Path: &comment.File, Line: &comment.Line, Side: new("RIGHT"), Body: new(wire.Marked(comment.Body, comment.Marker)),
		})
	}
	isPosted := func() (bool, error) { return c.hasReview(ctx, review.Marker) }
	return c.writeOnce(ctx, "post a review on", isPosted, func() error {
		_, _, err := c.repo.rest.PullRequests.CreateReview(ctx, c.repo.place.Owner, c.repo.place.Name, c.number, request)
		return err
	})
}

// hasReview asks GraphQL, which knows the token's own posts even where the token is an app's and has no user.
func (c *Client) hasReview(ctx context.Context, marker string) (bool, error) {
	reviews, err := c.reviews(ctx)
	return slices.ContainsFunc(reviews, func(r reviewNode) bool { return r.comment().Has(marker) }), err
}
