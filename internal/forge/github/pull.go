package github

import (
	"context"

	rest "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// A Client implements [forge.Client].
type Client struct {
	repo   *Repository
	number int
}

// Pull implements [forge.Repository].
func (r *Repository) Pull(number int) forge.Client { return &Client{r, number} }

// Token implements [forge.Client].
func (c *Client) Token() string { return c.repo.Token() }

// retry and writeOnce take a verb that the pull request's name can follow.
func (c *Client) retry(ctx context.Context, doing string, try func() error) error {
	return c.repo.server.Retry(ctx, c.repo.onNumber(doing, c.number), try)
}

func (c *Client) writeOnce(ctx context.Context, doing string, done func() (bool, error), write func() error) error {
	return c.repo.server.WriteOnce(ctx, c.repo.onNumber(doing, c.number), done, write)
}

// Pull reads the pull request.
func (c *Client) Pull(ctx context.Context) (pull forge.Pull, err error) {
	err = c.retry(ctx, "read", func() error {
		got, _, err := c.repo.rest.PullRequests.Get(ctx, c.repo.place.Owner, c.repo.place.Name, c.number)
		if err == nil {
			pull, err = pullOf(got)
		}
		return err
	})
	return pull, err
}

// Edit implements [forge.Client].
func (c *Client) Edit(ctx context.Context, base, marker, body string) error {
	var change rest.PullRequest
	isEdited := func() (bool, error) {
		pull, err := c.Pull(ctx)
		change = rest.PullRequest{}
		if base != "" && base != pull.BaseBranch {
			change.Base = &rest.PullRequestBranch{Ref: &base}
		}
		if marked := wire.Marked(body, marker); body != "" && marked != pull.Body {
			change.Body = &marked
		}
		return change.Base == nil && change.Body == nil, err
	}
	return c.writeOnce(ctx, "edit", isEdited, func() error {
		_, _, err := c.repo.rest.PullRequests.Edit(ctx, c.repo.place.Owner, c.repo.place.Name, c.number, &change)
		return err
	})
}

// MarkReady takes the pull request out of draft, if it is in it.
func (c *Client) MarkReady(ctx context.Context) error {
	type draft struct {
		ID      string
		IsDraft bool
	}
	var pull draft
	isReady := func() (ready bool, err error) {
		pull, err = queryPull[draft](ctx, c, "read", variables{})
		return err == nil && !pull.IsDraft, err
	}
	return c.writeOnce(ctx, "end the draft of", isReady, func() error {
		var mutation struct {
			Marked struct{ PullRequest *draft } `graphql:"markPullRequestReadyForReview(input: $input)"`
		}
		input := githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: pull.ID}
		if err := c.repo.graphql.Mutate(ctx, &mutation, input, nil); err != nil {
			return err
		}
		if after := mutation.Marked.PullRequest; after == nil || after.IsDraft {
			return errGap
		}
		return nil
	})
}
