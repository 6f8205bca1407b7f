package github

import (
	"context"
	"slices"
	"strings"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
)

type remarkNode struct {
	postNode
	IsMinimized bool
}

type reviewNode struct {
	remarkNode
	State                     githubv4.PullRequestReviewState
	AuthorCanPushToRepository bool
}

// Remarks reads the comments on the pull request as a whole, and the texts of its reviews, as threads of one comment.
// It leaves out what is hidden, dismissed or not yet submitted, a review whose author has approved since, and the
// reports of anybody's drover.
func (c *Client) Remarks(ctx context.Context) ([]forge.Thread, error) {
	type fields struct {
		Comments connection[remarkNode] `graphql:"comments(first: 100, after: $after)"`
	}
	nodes, err := collect(nil, func(page variables) (connection[remarkNode], error) {
		pull, err := queryPull[fields](ctx, c, "read the comments on", page)
		return pull.Comments, err
	})
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx)
	if err != nil {
		return nil, err
	}
	var remarks []forge.Thread
	roster := c.repo.newRoster()
	for _, node := range append(nodes, standing(reviews)...) {
		if node.IsMinimized || strings.TrimSpace(node.Body) == "" || forge.EndsInMarker(node.Body) {
			continue
		}
		comment := node.comment()
		vouches := func(review reviewNode) bool { return review.Author == node.Author && review.AuthorCanPushToRepository }
		comment.CanWrite = roster.canWrite(ctx, node.Author, slices.ContainsFunc(reviews, vouches))
		remarks = append(remarks, forge.Thread{ID: node.ID, Remark: true, Comments: []forge.Comment{comment}})
	}
	return remarks, ctx.Err()
}

// standing returns the reviews that still speak for their authors.
func standing(reviews []reviewNode) (nodes []remarkNode) {
	for i, review := range reviews {
		approves := func(later reviewNode) bool {
			return later.Author == review.Author && later.State == githubv4.PullRequestReviewStateApproved
		}
		if review.State == githubv4.PullRequestReviewStatePending || review.State == githubv4.PullRequestReviewStateDismissed ||
			slices.ContainsFunc(reviews[i+1:], approves) {
			continue
		}
		if review.State == githubv4.PullRequestReviewStateChangesRequested && strings.TrimSpace(review.Body) != "" {
			review.Body = "Requests changes: " + review.Body
		}
		nodes = append(nodes, review.remarkNode)
	}
	return nodes
}

// reviews come oldest first.
func (c *Client) reviews(ctx context.Context) ([]reviewNode, error) {
	type fields struct {
		Reviews connection[reviewNode] `graphql:"reviews(first: 100, after: $after)"`
	}
	return collect(nil, func(page variables) (connection[reviewNode], error) {
		pull, err := queryPull[fields](ctx, c, "read the reviews of", page)
		return pull.Reviews, err
	})
}
