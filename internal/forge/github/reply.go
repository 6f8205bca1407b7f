package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge/wire"
)

// Settle replies on a thread, and resolves it.
func (c *Client) Settle(ctx context.Context, threadID, marker, answer string) error {
	if err := c.Reply(ctx, threadID, marker, answer); err != nil {
		return err
	}
	return c.Resolve(ctx, threadID)
}

// Reply adds a comment to a thread unless its marker is there already.
func (c *Client) Reply(ctx context.Context, threadID, marker, body string) error {
	var comments []commentNode
	isPosted := func() (posted bool, err error) {
		comments, err = c.comments(ctx, threadID, nil)
		return slices.ContainsFunc(comments, func(n commentNode) bool { return n.comment().Has(marker) }), err
	}
	// GraphQL's reply would vanish into a review that the token's user has begun by hand. REST refuses instead.
	return c.writeOnce(ctx, "reply on", isPosted, func() error {
		if len(comments) == 0 {
			return errGap
		}
		path := fmt.Sprintf("repos/%s/%s/pulls/%d/comments/%s/replies",
			c.repo.place.Owner, c.repo.place.Name, c.number, url.PathEscape(comments[0].FullDatabaseID))
		request, err := c.repo.rest.NewRequest(ctx, http.MethodPost, path, struct {
			Body string `json:"body"`
		}{wire.Marked(body, marker)})
		if err != nil {
			return err
		}
		_, err = c.repo.rest.Do(request, nil)
		return err
	})
}

// Resolve resolves a thread, if it is open.
func (c *Client) Resolve(ctx context.Context, threadID string) error {
	type state struct{ IsResolved bool }
	isResolved := func() (bool, error) {
		thread, err := queryThread[state](ctx, c, threadID, variables{})
		return thread.IsResolved, err
	}
	return c.writeOnce(ctx, "resolve a thread of", isResolved, func() error {
		var mutation struct {
			Resolved struct{ Thread state } `graphql:"resolveReviewThread(input: $input)"`
		}
		if err := c.repo.graphql.Mutate(ctx, &mutation, githubv4.ResolveReviewThreadInput{ThreadID: threadID}, nil); err != nil {
			return err
		}
		if !mutation.Resolved.Thread.IsResolved {
			return errGap
		}
		return nil
	})
}
