package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/text"
)

// PostReview posts a review unless its marker is there already. A comment without a file and a line goes in the
// review's body. So do all of them, and start no threads, if GitHub refuses any.
func (c *Client) PostReview(ctx context.Context, review forge.Review) error {
	var inline, loose []forge.Inline
	for _, comment := range review.Comments {
		if comment.File != "" && comment.Line > 0 {
			inline = append(inline, comment)
		} else {
			loose = append(loose, comment)
		}
	}
	err := c.postReview(ctx, review, inline, loose)
	if len(inline) > 0 && isFinal(err, invalid) {
		return c.postReview(ctx, review, nil, review.Comments)
	}
	return err
}

func (c *Client) postReview(ctx context.Context, review forge.Review, inline, inBody []forge.Inline) error {
	request := &rest.PullRequestReviewRequest{
		CommitID: &review.Head, Event: new("COMMENT"), Body: new(marked(fold(review.Body, inBody), review.Marker)),
	}
	for _, comment := range inline {
		request.Comments = append(request.Comments, &rest.DraftReviewComment{
			Path: &comment.File, Line: &comment.Line, Side: new("RIGHT"), Body: new(marked(comment.Body, comment.Marker)),
		})
	}
	isPosted := func() (bool, error) { return c.hasReview(ctx, review.Marker) }
	return c.writeOnce(ctx, "post a review on", isPosted, func() error {
		_, _, err := c.rest.PullRequests.CreateReview(ctx, c.place.Owner, c.place.Name, c.number, request)
		return err
	})
}

// fold appends comments to a body. If they are too long together, each part gets an equal share, so none is lost.
func fold(body string, comments []forge.Inline) string {
	const separator, roomForMarker = "\n\n", 1024
	parts := []string{body}
	for _, comment := range comments {
		where := strings.ReplaceAll(text.Line(comment.File, 300), "`", "'")
		switch {
		case where == "":
			parts = append(parts, comment.Body)
		case comment.Line > 0:
			parts = append(parts, fmt.Sprintf("`%s:%d`\n%s", where, comment.Line, comment.Body))
		default:
			parts = append(parts, fmt.Sprintf("`%s`\n%s", where, comment.Body))
		}
	}
	whole := strings.Join(parts, separator)
	if len(comments) == 0 || fit(whole, maxBody-roomForMarker) == whole {
		return whole
	}
	for i, part := range parts {
		parts[i] = fit(part, (maxBody-roomForMarker)/len(parts)-len(separator))
	}
	return strings.Join(parts, separator)
}

// hasReview asks GraphQL, which knows the token's own posts even where the token is an app's and has no user.
func (c *Client) hasReview(ctx context.Context, marker string) (bool, error) {
	reviews, err := c.reviews(ctx)
	return slices.ContainsFunc(reviews, func(r reviewNode) bool { return r.comment().Has(marker) }), err
}
