package gitea

import (
	"context"
	"regexp"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"mvdan.cc/sh/v3/pattern"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// A standing is what is known of whether a pull request may be merged.
type standing struct {
	pull    *sdk.PullRequest
	base    *sdk.Branch
	reviews []*sdk.PullReview
	runs    []forge.Run
}

// Block cannot see a draft's conflicts, which Gitea does not tell of.
func (c *client) Block(ctx context.Context) drover.MergeBlock {
	s, err := c.standing(ctx)
	if err != nil {
		return drover.BlockUnknown
	}
	if block := s.block(); block != "" || !s.base.Protected || !s.base.UserCanMerge || !s.isBehind() || s.pull.Draft {
		return block
	}
	return c.blockWhenBehind(ctx)
}

func (c *client) standing(ctx context.Context) (s standing, err error) {
	if s.pull, err = c.checked(ctx); err != nil {
		return s, err
	}
	s.base, err = read(ctx, c.repository, "the base of "+c.name(), func(api *sdk.Client) (*sdk.Branch, *sdk.Response, error) {
		return api.GetRepoBranch(c.Owner, c.Name, s.pull.Base.Name)
	})
	if err != nil {
		return s, err
	}
	if s.reviews, err = c.reviews(ctx); err == nil && s.base.EnableStatusCheck {
		s.runs, err = c.Runs(ctx, s.pull.Head.Sha)
	}
	return s, err
}

func (s standing) isBehind() bool { return s.pull.MergeBase != s.pull.Base.Sha }

func (s standing) block() drover.MergeBlock {
	unmergeable := !s.pull.Mergeable && !s.pull.Draft
	switch {
	case s.pull.State != sdk.StateOpen, unmergeable && !s.isBehind():
		return drover.BlockUnknown
	case unmergeable:
		return drover.BlockConflicts
	case s.count(sdk.ReviewStateRequestChanges) > 0:
		return drover.BlockChangesRequested
	case s.count(sdk.ReviewStateApproved) < s.base.RequiredApprovals:
		return drover.BlockReviewRequired
	case s.base.EnableStatusCheck && !meets(s.runs, s.base.StatusCheckContexts):
		return drover.BlockRules
	default:
		return ""
	}
}

// count looks at official reviews, which are the latest of each person whose opinion counts.
func (s standing) count(state sdk.ReviewStateType) (n int64) {
	for _, review := range s.reviews {
		if review.State == state && review.Official && !review.Dismissed {
			n++
		}
	}
	return n
}

// meets reports whether each pattern matches a run, and only runs that passed. No pattern stands for all runs.
func meets(runs []forge.Run, patterns []string) bool {
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	return !slices.ContainsFunc(patterns, func(glob string) bool {
		source, err := pattern.Regexp(glob, pattern.EntireString)
		matcher, compileErr := regexp.Compile(source)
		if err != nil || compileErr != nil || strings.Contains(glob, "{") {
			return false // Gitea's own reading of it decides at the merge.
		}
		return forge.SumUp(slices.DeleteFunc(slices.Clone(runs), func(run forge.Run) bool { return !matcher.MatchString(run.Name) })) != drover.ChecksPassed
	})
}

// blockWhenBehind learns whether the base wants its pull requests up to date, which only an admin may read. It asks
// for a merge that cannot happen: a fast-forward to a head that is behind, and of a commit that does not exist.
// Gitea looks at the branch's rules before it finds that out.
func (c *client) blockWhenBehind(ctx context.Context) drover.MergeBlock {
	impossible := sdk.MergePullRequestOption{Style: "fast-forward-only", HeadCommitId: strings.Repeat("0", 40)}
	err := c.server.Retry(ctx, "read the rules for "+c.name(), func() error {
		_, _, err := c.api(ctx).MergePullRequest(c.Owner, c.Name, c.number, impossible)
		return err
	})
	says := func(words string) bool { return err != nil && strings.Contains(strings.ToLower(err.Error()), words) }
	switch {
	case says("behind the base"):
		return drover.BlockBehind
	case says("head out of date"), says("allowed merge style"):
		return ""
	case wire.IsKind(err, wire.Refused) && !says("try again later"):
		return drover.BlockRules
	default:
		return drover.BlockUnknown
	}
}
