package github

import (
	"cmp"
	"context"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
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
	FullDatabaseID string `graphql:"fullDatabaseId"`
	State          githubv4.PullRequestReviewCommentState
}

// A postNode is what comments and reviews have in common.
type postNode struct {
	Author struct {
		Login string
		Type  string `graphql:"__typename"`
	}
	Body            string
	ViewerDidAuthor bool
}

func (n postNode) comment() forge.Comment {
	// GitHub shows a deleted account as ghost.
	return forge.Comment{Author: cmp.Or(n.Author.Login, "ghost"), Body: n.Body, Bot: n.Author.Type == "Bot", Own: n.ViewerDidAuthor}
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
	unreadable := map[string]bool{}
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
				comment.CanWrite = c.isWriter(ctx, posted.postNode, unreadable)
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

// isWriter notes in unreadable whose access could not be read, so that it is tried once.
func (c *Client) isWriter(ctx context.Context, post postNode, unreadable map[string]bool) bool {
	login := post.Author.Login
	if post.Author.Type != "User" || unreadable[login] {
		return false
	}
	can, err := c.canWrite(ctx, login)
	unreadable[login] = err != nil
	return can
}

// canWrite asks for the permission itself, as a comment's author association counts readers as members too.
func (c *Client) canWrite(ctx context.Context, login string) (bool, error) {
	c.mu.Lock()
	can, known := c.writers[login]
	c.mu.Unlock()
	if known {
		return can, nil
	}
	err := c.retry(ctx, "read who may write to", func() error {
		level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.place.Owner, c.place.Name, login)
		// GitHub reports the role maintain as write, and triage as read.
		can = level.GetPermission() == "admin" || level.GetPermission() == "write"
		return err
	})
	if err != nil && !wire.IsKind(err, wire.Forbidden) && !wire.IsKind(err, wire.Missing) {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers[login] = can
	return can, nil
}
