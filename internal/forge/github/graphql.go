package github

import (
	"context"
	"errors"
	"slices"

	"github.com/shurcooL/githubv4"
)

// A connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []*T
	PageInfo struct {
		HasNextPage bool
		EndCursor   *githubv4.String
	}
}

// pullQuery asks for the fields T of the client's pull request.
type pullQuery[T any] struct {
	Repository struct {
		PullRequest *T `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

// threadQuery asks for the fields T of a thread.
type threadQuery[T any] struct {
	Node *struct {
		Thread T `graphql:"... on PullRequestReviewThread"`
	} `graphql:"node(id: $id)"`
}

type variables = map[string]any

var (
	errGap       = errors.New("a part of the answer is missing")
	errGapInList = errors.New("could not read a list from GitHub (a part of the answer is missing): try again")
)

func queryPull[T any](ctx context.Context, c *Client, doing string, with variables) (fields T, err error) {
	with["owner"], with["name"] = githubv4.String(c.place.Owner), githubv4.String(c.place.Name)
	with["number"] = githubv4.Int(c.number)
	err = c.retry(ctx, doing, func() error {
		var query pullQuery[T]
		if err := c.graphql.Query(ctx, &query, with); err != nil {
			return err
		}
		if query.Repository.PullRequest == nil {
			return errGap
		}
		fields = *query.Repository.PullRequest
		return nil
	})
	return fields, err
}

func queryThread[T any](ctx context.Context, c *Client, id string, with variables) (fields T, err error) {
	with["id"] = githubv4.ID(id)
	err = c.retry(ctx, "read a thread of", func() error {
		var query threadQuery[T]
		if err := c.graphql.Query(ctx, &query, with); err != nil {
			return err
		}
		if query.Node == nil {
			return errGap
		}
		fields = query.Node.Thread
		return nil
	})
	return fields, err
}

// collect returns a whole list. read gets the variable $after, and is spared the first page if that is given.
func collect[T any](first *connection[T], read func(variables) (connection[T], error)) ([]T, error) {
	var all []T
	var after *githubv4.String
	for page := first; ; page = nil {
		if page == nil {
			next, err := read(variables{"after": after})
			if err != nil {
				return nil, err
			}
			page = &next
		}
		// An empty list decodes as empty, and only a null as nil.
		if page.Nodes == nil || slices.Contains(page.Nodes, nil) {
			return nil, errGapInList
		}
		for _, node := range page.Nodes {
			all = append(all, *node)
		}
		if !page.PageInfo.HasNextPage {
			return all, nil
		}
		next := page.PageInfo.EndCursor
		if next == nil || after != nil && *next == *after {
			return nil, errGapInList
		}
		after = next
	}
}
