package github

import (
	"context"

	rest "github.com/google/go-github/v93/github"
)

const (
	// pageSize is the most that GitHub gives at once. The tags of the GraphQL queries repeat it.
	pageSize = 100
	// maxPages ends the reading of a server that gives the same page for ever.
	maxPages = 500
)

// get retries a request that is safe to repeat.
func get[T any](ctx context.Context, r *Repository, doing string, request func() (T, *rest.Response, error)) (answer T, err error) {
	err = r.server.Retry(ctx, doing, func() (err error) {
		answer, _, err = request()
		return err
	})
	return answer, err
}

// list reads on until a page is not full. It ignores the link to the next page, since a full page that gains one is
// still answered as unchanged.
func list[T any](ctx context.Context, r *Repository, doing string, request func(rest.ListOptions) ([]T, *rest.Response, error)) ([]T, error) {
	var all []T
	for number := 1; number <= maxPages; number++ {
		page, err := get(ctx, r, doing, func() ([]T, *rest.Response, error) {
			return request(rest.ListOptions{Page: number, PerPage: pageSize})
		})
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < pageSize {
			return all, nil
		}
	}
	return nil, errGapInList
}
