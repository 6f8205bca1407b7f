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

// issueQuery asks for the fields T of an issue.
type issueQuery[T any] struct {
	Repository struct {
		Issue *T `graphql:"issue(number: $number)"`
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

// query sends a Q, and returns the part of the answer that pick finds.
func query[Q, T any](ctx context.Context, r *Repository, doing string, with variables, pick func(*Q) *T) (fields T, err error) {
	err = r.server.Retry(ctx, doing, func() error {
		var answer Q
		if err := r.graphql.Query(ctx, &answer, with); err != nil {
			return err
		}
		picked := pick(&answer)
		if picked == nil {
			return errGap
		}
		fields = *picked
		return nil
	})
	return fields, err
}

func (r *Repository) withNumber(with variables, number int) variables {
	with["owner"], with["name"], with["number"] = githubv4.String(r.place.Owner), githubv4.String(r.place.Name), githubv4.Int(number)
	return with
}

func queryPull[T any](ctx context.Context, c *Client, doing string, with variables) (T, error) {
	return query(ctx, c.repo, c.repo.onNumber(doing, c.number), c.repo.withNumber(with, c.number),
		func(q *pullQuery[T]) *T { return q.Repository.PullRequest })
}

func queryIssue[T any](ctx context.Context, r *Repository, doing string, number int, with variables) (T, error) {
	return query(ctx, r, doing, r.withNumber(with, number), func(q *issueQuery[T]) *T { return q.Repository.Issue })
}

func queryThread[T any](ctx context.Context, c *Client, id string, with variables) (T, error) {
	with["id"] = githubv4.ID(id)
	return query(ctx, c.repo, c.repo.onNumber("read a thread of", c.number), with, func(q *threadQuery[T]) *T {
		if q.Node == nil {
			return nil
		}
		return &q.Node.Thread
	})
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
