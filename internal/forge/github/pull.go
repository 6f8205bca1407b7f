package github

import (
	"context"
	"fmt"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
)

// Pull reads the pull request.
func (c *Client) Pull(ctx context.Context) (forge.Pull, error) {
	var pull forge.Pull
	err := c.retry(ctx, "read", func() error {
		got, _, err := c.rest.PullRequests.Get(ctx, c.place.Owner, c.place.Name, c.number)
		if err != nil {
			return err
		}
		head, base := got.GetHead(), got.GetBase()
		if head.GetSHA() == "" || base.GetSHA() == "" {
			return errGap
		}
		pull = forge.Pull{
			Number: got.GetNumber(), URL: got.GetHTMLURL(), Title: got.GetTitle(),
			Open: got.GetState() == "open", Draft: got.GetDraft(),
			Fork:    head.GetRepo() == nil || head.GetRepo().GetID() != base.GetRepo().GetID(),
			HeadSHA: head.GetSHA(), HeadBranch: head.GetRef(), HeadCloneURL: head.GetRepo().GetCloneURL(),
			HeadRef: fmt.Sprintf("refs/pull/%d/head", c.number), BaseBranch: base.GetRef(), BaseSHA: base.GetSHA(),
		}
		return nil
	})
	return pull, err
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
		if err := c.graphql.Mutate(ctx, &mutation, input, nil); err != nil {
			return err
		}
		if after := mutation.Marked.PullRequest; after == nil || after.IsDraft {
			return errGap
		}
		return nil
	})
}
