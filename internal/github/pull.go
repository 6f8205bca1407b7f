package github

import (
	"context"

	rest "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"
)

// A Pull is a pull request. Its title and branch names are untrusted.
type Pull struct {
	Number      int
	URL, Title  string
	Open, Draft bool
	// Fork is set if the head is in another repository, or in one that was deleted and has no HeadCloneURL.
	Fork                              bool
	HeadSHA, HeadBranch, HeadCloneURL string
	BaseBranch, BaseSHA               string
}

// Pull reads the pull request.
func (c *Client) Pull(ctx context.Context) (Pull, error) {
	var pull Pull
	err := c.retry(ctx, "read", func() error {
		got, _, err := c.rest.PullRequests.Get(ctx, c.place.Owner, c.place.Name, c.number)
		if err != nil {
			return err
		}
		head, base := got.GetHead(), got.GetBase()
		if head.GetSHA() == "" || base.GetSHA() == "" {
			return errGap
		}
		pull = Pull{
			Number: got.GetNumber(), URL: got.GetHTMLURL(), Title: got.GetTitle(),
			Open: got.GetState() == "open", Draft: got.GetDraft(),
			Fork:    head.GetRepo() == nil || head.GetRepo().GetID() != base.GetRepo().GetID(),
			HeadSHA: head.GetSHA(), HeadBranch: head.GetRef(), HeadCloneURL: head.GetRepo().GetCloneURL(),
			BaseBranch: base.GetRef(), BaseSHA: base.GetSHA(),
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

// ChecksGreen reports whether a commit has statuses or check runs, and all have passed. One with neither is not
// green, since that is also how a commit looks before its checks have started.
func (c *Client) ChecksGreen(ctx context.Context, sha string) (bool, error) {
	const doing = "read the checks of"
	var statuses *rest.CombinedStatus
	err := c.retry(ctx, doing, func() (err error) {
		statuses, _, err = c.rest.Repositories.GetCombinedStatus(ctx, c.place.Owner, c.place.Name, sha, nil)
		return err
	})
	// The combined state covers the statuses on every page, and is pending when there are none.
	passed := statuses.GetTotalCount()
	if err != nil || passed > 0 && statuses.GetState() != "success" {
		return false, err
	}
	for page := 1; page != 0; {
		var runs *rest.ListCheckRunsResults
		var response *rest.Response
		options := &rest.ListCheckRunsOptions{ListOptions: rest.ListOptions{Page: page, PerPage: pageSize}}
		err := c.retry(ctx, doing, func() (err error) {
			runs, response, err = c.rest.Checks.ListCheckRunsForRef(ctx, c.place.Owner, c.place.Name, sha, options)
			return err
		})
		if err != nil {
			return false, err
		}
		for _, run := range runs.CheckRuns {
			if !hasPassed(run) {
				return false, nil
			}
			passed++
		}
		page = response.NextPage
	}
	return passed > 0, nil
}

// hasPassed accepts the conclusions that GitHub accepts for a required check.
func hasPassed(run *rest.CheckRun) bool {
	switch run.GetConclusion() {
	case "success", "neutral", "skipped":
		return run.GetStatus() == "completed"
	default:
		return false
	}
}
