package github

import (
	"cmp"
	"context"
	"slices"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Merge implements [forge.Client]. GitHub lets an admin's merge override the rules without asking, so those are
// looked at first.
func (c *Client) Merge(ctx context.Context, merge forge.Merge) (pull forge.Pull, err error) {
	merge.Strategy = cmp.Or(merge.Strategy, drover.StrategySquash)
	isMerged := func() (merged bool, err error) {
		pull, err = c.Pull(ctx)
		return pull.MergeCommit != "" && pull.HeadSHA == merge.Head, err
	}
	err = c.writeOnce(ctx, "merge", isMerged, func() error {
		if err := c.mayMerge(ctx, pull, merge); err != nil {
			return err
		}
		options := &rest.PullRequestOptions{SHA: merge.Head, MergeMethod: string(merge.Strategy), CommitTitle: merge.Title}
		result, _, err := c.repo.rest.PullRequests.Merge(ctx, c.repo.place.Owner, c.repo.place.Name, c.number, merge.Message, options)
		switch {
		// The pull request was just read, so GitHub hides only the merge.
		case wire.IsKind(err, wire.Missing), wire.IsKind(err, wire.Forbidden):
			return refuse("the token may not merge it", "ask somebody with write access to merge it, or use a token that may write the contents")
		case err != nil:
			return err
		case !result.GetMerged() || result.GetSHA() == "":
			return errGap
		}
		pull.Open, pull.MergeCommit = false, result.GetSHA()
		return nil
	})
	// Somebody else's merge, or an earlier try that was slow, may be what got in the way.
	if wire.IsKind(err, wire.Refused) {
		if merged, _ := isMerged(); merged {
			return pull, nil
		}
	}
	return pull, err
}

func refuse(cause, next string) error {
	return &wire.Failure{Kind: wire.Refused, Cause: cause, Next: next}
}

func (c *Client) mayMerge(ctx context.Context, pull forge.Pull, merge forge.Merge) error {
	switch {
	case !pull.Open:
		return refuse("it is no longer open", "look at it on GitHub")
	case pull.HeadSHA != merge.Head:
		return errHeadMoved
	case pull.Draft:
		return refuse("it is a draft", "mark it as ready for review")
	}
	rules, err := c.mergeRules(ctx, pull.BaseBranch, merge.Strategy)
	if err != nil {
		return err
	}
	// This comes last, since it is what changes from one moment to the next.
	state, err := c.mergeState(ctx)
	if err != nil {
		return err
	}
	return judgeMerge(merge, rules, state)
}

var errHeadMoved = refuse("its head is no longer the commit to be merged", "check the new head, then try again")

// mergeRules are those of a base branch that its merge state does not show.
type mergeRules struct {
	queue, forbidsStrategy bool
}

func judgeMerge(merge forge.Merge, rules mergeRules, state mergeFields) error {
	switch {
	case rules.queue:
		return refuse("its base branch has a merge queue", "add it to that queue on GitHub")
	case rules.forbidsStrategy:
		return refuse("the repository does not allow the strategy "+string(merge.Strategy), "set strategy under [task] to one that it allows")
	case state.HeadRefOid != merge.Head:
		return errHeadMoved
	}
	switch state.block() {
	case "":
		return nil
	case drover.BlockConflicts:
		return refuse("it conflicts with its base", "resolve the conflicts")
	case drover.BlockChangesRequested:
		return refuse("a reviewer has asked for changes", "get their approval")
	case drover.BlockReviewRequired:
		return refuse("it lacks an approval that is required", "ask for a review")
	case drover.BlockBehind:
		return refuse("it is behind its base, which the rules forbid", "bring it up to date")
	case drover.BlockRules:
		return refuse("a rule of its base branch is not met", "see on GitHub which one, such as a required check")
	default:
		return refuse("GitHub has not yet worked out whether it may be merged", "try again in a minute")
	}
}

func (c *Client) mergeRules(ctx context.Context, base string, strategy drover.Strategy) (mergeRules, error) {
	type settings struct {
		IsMergeQueueEnabled bool
		Repository          struct{ MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool }
	}
	const doing = "read the rules for"
	got, err := queryPull[settings](ctx, c, doing, variables{})
	if err != nil {
		return mergeRules{}, err
	}
	r := c.repo
	// Rulesets are missing on older servers, and forbidden on plans that lack them.
	sets, err := get(ctx, r, r.onNumber(doing, c.number), func() (*rest.BranchRules, *rest.Response, error) {
		return r.rest.Repositories.ListRulesForBranch(ctx, r.place.Owner, r.place.Name, base, &rest.ListOptions{PerPage: pageSize})
	})
	if err != nil && !wire.IsKind(err, wire.Missing) && !wire.IsKind(err, wire.Forbidden) {
		return mergeRules{}, err
	}
	isLinear := len(sets.GetRequiredLinearHistory()) > 0
	if strategy == drover.StrategyMerge && !isLinear {
		type protection struct {
			BaseRef struct {
				RefUpdateRule struct{ RequiresLinearHistory bool }
			}
		}
		// This is asked by itself, since a token may be forbidden to read the older kind of protection.
		classic, err := queryPull[protection](ctx, c, doing, variables{})
		if err != nil && !wire.IsKind(err, wire.Forbidden) {
			return mergeRules{}, err
		}
		isLinear = classic.BaseRef.RefUpdateRule.RequiresLinearHistory
	}
	allowed := map[drover.Strategy]bool{
		drover.StrategyMerge:  got.Repository.MergeCommitAllowed && !isLinear,
		drover.StrategySquash: got.Repository.SquashMergeAllowed,
		drover.StrategyRebase: got.Repository.RebaseMergeAllowed,
	}
	leavesOut := func(rule *rest.PullRequestBranchRule) bool {
		methods := rule.Parameters.AllowedMergeMethods
		return len(methods) > 0 && !slices.Contains(methods, rest.PullRequestMergeMethod(strategy))
	}
	return mergeRules{got.IsMergeQueueEnabled, !allowed[strategy] || slices.ContainsFunc(sets.GetPullRequest(), leavesOut)}, nil
}
