package github

import (
	"cmp"
	"context"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
)

type threadNode struct {
	ID                     string
	IsResolved, IsOutdated bool
	Path                   string
	Line, OriginalLine     int
	Comments               connection[commentNode] `graphql:"comments(first: 100)"`
}

type commentNode struct {
	postNode
	FullDatabaseID    string `graphql:"fullDatabaseId"`
	State             githubv4.PullRequestReviewCommentState
	PullRequestReview struct{ AuthorCanPushToRepository bool }
}

// A postNode is what comments and reviews have in common.
type postNode struct {
	ID              string
	Author          actor
	Body            string
	ViewerDidAuthor bool
}

func (n postNode) comment() forge.Comment {
	return forge.Comment{ID: n.ID, Author: n.Author.name(), Body: n.Body, Bot: n.Author.isBot(), Own: n.ViewerDidAuthor}
}

// Threads reads every thread with all its comments, except those of a review that is not yet submitted.
func (c *Client) Threads(ctx context.Context) ([]forge.Thread, error) {
	type fields struct {
		ReviewThreads connection[threadNode] `graphql:"reviewThreads(first: 100, after: $after)"`
	}
	nodes, err := collect(nil, func(page variables) (connection[threadNode], error) {
		pull, err := queryPull[fields](ctx, c, "read the threads of", page)
		return pull.ReviewThreads, err
	})
	if err != nil {
		return nil, err
	}
	var threads []forge.Thread
	roster := c.repo.newRoster()
	for _, node := range nodes {
		comments, err := c.comments(ctx, node.ID, &node.Comments)
		if err != nil {
			return nil, err
		}
		thread := forge.Thread{
			ID: node.ID, Resolved: node.IsResolved, Outdated: node.IsOutdated,
			File: node.Path, Line: cmp.Or(node.Line, node.OriginalLine),
		}
		for _, posted := range comments {
			if posted.State == githubv4.PullRequestReviewCommentStatePending {
				continue
			}
			comment := posted.comment()
			if !thread.Resolved {
				comment.CanWrite = roster.canWrite(ctx, posted.Author, posted.PullRequestReview.AuthorCanPushToRepository)
			}
			thread.Comments = append(thread.Comments, comment)
		}
		if len(thread.Comments) > 0 {
			threads = append(threads, thread)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return threads, nil
}

func (c *Client) comments(ctx context.Context, threadID string, first *connection[commentNode]) ([]commentNode, error) {
	type fields struct {
		Comments connection[commentNode] `graphql:"comments(first: 100, after: $after)"`
	}
	return collect(first, func(page variables) (connection[commentNode], error) {
		thread, err := queryThread[fields](ctx, c, threadID, page)
		return thread.Comments, err
	})
}
