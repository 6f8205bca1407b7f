package gitea

import (
	"context"
	"errors"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// Gitea says "not mergeable" both of a conflict and while it is still looking for one. It is given this many
// first delays, and at least minCheckTime.
const (
	checkDelays  = 10
	minCheckTime = 5 * time.Second
)

// A doubt says since when a head has not been mergeable into a base.
type doubt struct {
	head, base string
	since      time.Time
}

// checked returns the pull request once Gitea has looked for conflicts, or has had the time to.
func (c *client) checked(ctx context.Context) (*sdk.PullRequest, error) {
	delay := c.server.Options.FirstDelay
	patience := max(checkDelays*delay, minCheckTime)
	for {
		got, err := c.get(ctx)
		if err != nil {
			return nil, err
		}
		// A draft is never called mergeable.
		known := got.Mergeable || got.Draft || got.State != sdk.StateOpen
		if known && !got.Draft && got.State == sdk.StateOpen {
			// Until a push has been noted, the answer is about the head before it.
			shown, err := c.shownHead(ctx)
			if err != nil {
				return nil, err
			}
			known = shown == got.Head.Sha
		}
		if c.doubtedFor(got, known) >= patience || known {
			return got, nil
		}
		if err := sleep.For(ctx, max(delay, patience/50)); err != nil {
			return nil, err
		}
	}
}

// doubtedFor remembers, so that a conflict that stays is waited for only once.
func (c *client) doubtedFor(got *sdk.PullRequest, known bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known {
		delete(c.doubts, c.number)
		return 0
	}
	if last := c.doubts[c.number]; last.head != got.Head.Sha || last.base != got.Base.Sha {
		c.doubts[c.number] = doubt{got.Head.Sha, got.Base.Sha, time.Now()}
	}
	return time.Since(c.doubts[c.number].since)
}

// Merge never asks for a forced merge, without which Gitea holds an admin to the rules too.
func (c *client) Merge(ctx context.Context, merge forge.Merge) (forge.Pull, error) {
	settings, err := c.settings(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	option := sdk.MergePullRequestOption{
		Style: sdk.MergeStyle(merge.Strategy), Title: merge.Title, Message: merge.Message,
		HeadCommitId: merge.Head, DeleteBranchAfterMerge: &settings.DefaultDeleteBranchAfterMerge,
	}
	var pull forge.Pull
	isMerged := func() (_ bool, err error) {
		pull, err = c.Pull(ctx)
		return err == nil && pull.MergeCommit != "" && pull.HeadSHA == merge.Head, err
	}
	err = c.server.WriteOnce(ctx, "merge "+c.name(), isMerged, func() error {
		if pull.HeadSHA != merge.Head { // Gitea would take an empty head for any.
			return &wire.Failure{Kind: wire.Refused, Cause: "its head has moved"}
		}
		got, err := c.checked(ctx)
		if err != nil {
			return err
		} else if !got.Mergeable && !got.Draft && got.State == sdk.StateOpen {
			return &wire.Failure{Kind: wire.Refused, Cause: "it conflicts with its base"}
		}
		_, _, refusal := c.api(ctx).MergePullRequest(c.Owner, c.Name, c.number, option)
		// An error may also come after the merge, such as from deleting the branch.
		if merged, err := isMerged(); merged || err != nil {
			return err
		}
		return mergeFailure(refusal)
	})
	return pull, err
}

// mergeFailure explains a merge that did not happen.
func mergeFailure(err error) error {
	f, ok := errors.AsType[*wire.Failure](err)
	switch {
	case err == nil:
		return errGap
	case ok && strings.Contains(f.Cause, "try again later"): // The base has just moved.
		f.Kind = wire.Transient
	case ok && (f.Kind == wire.Forbidden || f.Kind == wire.Invalid):
		f.Kind = wire.Refused
	}
	return err
}
