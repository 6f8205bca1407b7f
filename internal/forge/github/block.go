package github

import (
	"context"
	"slices"

	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// mergeTries allows for GitHub's working out whether a merge is possible only once it is asked.
const mergeTries = 10

type mergeFields struct {
	HeadRefOid       string
	Mergeable        githubv4.MergeableState
	MergeStateStatus string
	// ReviewDecision may be null where no rule asks for reviews, whatever people have said.
	ReviewDecision githubv4.PullRequestReviewDecision
	Opinions       struct {
		Nodes []opinion
	} `graphql:"latestOpinionatedReviews(first: 100, writersOnly: true)"`
}

type opinion struct {
	State githubv4.PullRequestReviewState
}

// Block returns what keeps the pull request from being merged, or nothing. Any failure makes that unknown.
func (c *Client) Block(ctx context.Context) drover.MergeBlock {
	fields, err := c.mergeState(ctx)
	if err != nil {
		return drover.BlockUnknown
	}
	return fields.block()
}

func (c *Client) mergeState(ctx context.Context) (mergeFields, error) {
	for tries := 1; ; tries++ {
		fields, err := queryPull[mergeFields](ctx, c, "read", variables{})
		if err != nil || fields.block() != drover.BlockUnknown || tries == mergeTries {
			return fields, err
		}
		if err := sleep.For(ctx, c.repo.server.Options.FirstDelay); err != nil {
			return fields, err
		}
	}
}

func (f mergeFields) block() drover.MergeBlock {
	switch {
	case f.Mergeable == githubv4.MergeableStateConflicting, f.MergeStateStatus == "DIRTY":
		return drover.BlockConflicts
	case f.ReviewDecision == githubv4.PullRequestReviewDecisionChangesRequested,
		slices.Contains(f.Opinions.Nodes, opinion{githubv4.PullRequestReviewStateChangesRequested}):
		return drover.BlockChangesRequested
	case f.ReviewDecision == githubv4.PullRequestReviewDecisionReviewRequired:
		return drover.BlockReviewRequired
	case f.MergeStateStatus == "BEHIND":
		return drover.BlockBehind
	case f.MergeStateStatus == "BLOCKED":
		return drover.BlockRules
	// UNSTABLE and DRAFT are about the checks and the draft, which are told apart.
	case f.Mergeable == githubv4.MergeableStateMergeable && slices.Contains([]string{"CLEAN", "HAS_HOOKS", "UNSTABLE", "DRAFT"}, f.MergeStateStatus):
		return ""
	default:
		return drover.BlockUnknown
	}
}
