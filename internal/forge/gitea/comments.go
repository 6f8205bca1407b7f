package gitea

import (
	"context"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

func (r *repository) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	who, err := r.people(ctx)
	if err != nil {
		return nil, err
	}
	comments, err := who.comments(ctx, int64(number))
	if err != nil {
		return nil, err
	}
	return comments, who.vouch(ctx, comments)
}

func (p *people) comments(ctx context.Context, number int64) (comments []forge.Comment, _ error) {
	posts, err := list(ctx, p.repository, "the comments on "+p.nameOf(number), func(c *sdk.Comment) int64 { return c.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
			return api.ListIssueComments(p.Owner, p.Name, number, sdk.ListIssueCommentOptions{ListOptions: page})
		})
	for _, post := range posts {
		comments = append(comments, p.comment(post.ID, authorOf(post.Poster, post.OriginalAuthor), post.Body))
	}
	return comments, err
}

func (r *repository) Post(ctx context.Context, number int, marker, body string) error {
	who, err := r.people(ctx)
	if err != nil {
		return err
	}
	isPosted := func() (bool, error) {
		comments, err := who.comments(ctx, int64(number))
		return hasMarker(comments, marker), err
	}
	return r.server.WriteOnce(ctx, "comment on "+r.nameOf(int64(number)), isPosted, func() error {
		_, _, err := r.api(ctx).CreateIssueComment(r.Owner, r.Name, int64(number), sdk.CreateIssueCommentOption{Body: wire.Marked(body, marker)})
		return err
	})
}

func hasMarker(comments []forge.Comment, marker string) bool {
	return slices.ContainsFunc(comments, func(c forge.Comment) bool { return c.Has(marker) })
}

// Remarks leaves out what is dismissed or not yet submitted, a review whose author has approved since, and the
// reports of anybody's drover.
func (c *client) Remarks(ctx context.Context) (remarks []forge.Thread, _ error) {
	who, err := c.people(ctx)
	if err != nil {
		return nil, err
	}
	comments, err := who.comments(ctx, c.number)
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx)
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(append(comments, who.opinions(reviews)...), func(c forge.Comment) bool {
		return strings.TrimSpace(c.Body) == "" || forge.EndsInMarker(c.Body)
	})
	if err := who.vouch(ctx, comments); err != nil {
		return nil, err
	}
	for _, comment := range comments {
		remarks = append(remarks, forge.Thread{ID: comment.ID, Remark: true, Comments: []forge.Comment{comment}})
	}
	return remarks, nil
}

// opinions returns the texts of the reviews that still speak for their authors.
func (p *people) opinions(reviews []*sdk.PullReview) (comments []forge.Comment) {
	for i, review := range reviews {
		approves := func(later *sdk.PullReview) bool {
			return loginOf(later.Reviewer) == loginOf(review.Reviewer) && later.State == sdk.ReviewStateApproved
		}
		if review.State == sdk.ReviewStatePending || review.Dismissed || slices.ContainsFunc(reviews[i+1:], approves) {
			continue
		}
		comment := p.comment(review.ID, loginOf(review.Reviewer), review.Body)
		comment.ID = "review-" + comment.ID // Reviews are numbered apart from comments.
		if review.State == sdk.ReviewStateRequestChanges && strings.TrimSpace(review.Body) != "" {
			comment.Body = "Requests changes: " + comment.Body
		}
		comments = append(comments, comment)
	}
	return comments
}
