package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/git"
)

// An aim is a target, with the extra facts that starting a review needs.
type aim struct {
	reviewrules.Target
	// settingsAt is the commit whose settings are trusted.
	settingsAt string
	fork       bool
}

// committedTarget is HEAD: a branch, or else a detached commit.
func committedTarget(ctx context.Context, repo *git.Repo) (reviewrules.Target, error) {
	branch, err := repo.Branch(ctx)
	if branch == "" {
		return reviewrules.Target{Kind: reviewrules.Detached, Words: "the detached head"}, err
	}
	return reviewrules.Target{Kind: reviewrules.Branch, Branch: branch, Words: "branch " + branch}, err
}

func aimLocally(ctx context.Context, repo *git.Repo, request drover.ReviewRequest) (a aim, err error) {
	if err := repo.TakeBack(ctx); err != nil { // Otherwise half of an earlier review's fix would pass for the person's work.
		return a, err
	}
	if a.Target, err = committedTarget(ctx, repo); err != nil {
		return a, err
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return a, err
	}
	if request.Changes == drover.ChangesUncommitted {
		a.Base = head
	} else if a.Base = request.Base; a.Base == "" {
		if a.Base, err = repo.FindBase(ctx); err != nil {
			return a, err
		}
	}
	if a.settingsAt, err = repo.Resolve(ctx, a.Base); err != nil {
		return a, err
	}
	parted, err := repo.MergeBase(ctx, a.settingsAt, head)
	if err != nil {
		return a, err
	}
	dirt, err := repo.Uncommitted(ctx)
	if err != nil {
		return a, err
	}
	against := " against " + a.Base
	if held := words.Needing(dirt.LeftOut); len(held) > 0 && dirt.Dirt == (git.Dirt{}) && parted == head {
		return a, fmt.Errorf("there is nothing to review but what drover holds back: %s; review a submodule in its own folder, "+
			"or add a file to allow under [commit] in .drover.toml", words.LeftOut(holdback.Summary(held)))
	}
	if request.Changes == drover.ChangesUncommitted && dirt.Dirt == (git.Dirt{}) {
		return a, errors.New("there is nothing to review, since no change is uncommitted; leave out --uncommitted to review the branch")
	}
	// Stray untracked files should not keep a branch's fixes off that branch.
	if request.Changes != drover.ChangesCommitted && (dirt.Tracked || dirt.Untracked && parted == head) {
		a.Kind, a.Words = reviewrules.Uncommitted, a.Words+" with its uncommitted changes"
		if parted == head {
			a.Words, against = "the uncommitted changes", ""
		}
		if head, err = repo.Snapshot(ctx); err != nil {
			return a, err
		}
	}
	// A name such as HEAD~2 would move with the fixes.
	a.Words, a.Base = a.Words+against, a.settingsAt
	return a, mustDiffer(ctx, repo, parted, head, a.Words)
}

func mustDiffer(ctx context.Context, repo *git.Repo, base, head, words string) error {
	changes, err := repo.Changes(ctx, base, head)
	if err == nil && len(changes) == 0 {
		err = fmt.Errorf("there is nothing to review, since the diff of %s is empty; make a change, or name an earlier commit with --base", words)
	}
	return err
}

func (s *Service) aimAtPull(ctx context.Context, repo *git.Repo, number int, cfg config.Config, env []string) (a aim, err error) {
	routes, err := repo.Routes(ctx)
	if err != nil {
		return a, err
	}
	place, remote, err := forges.Locate(ctx, routes, cfg, env)
	if err != nil {
		return a, err
	}
	forge := reviewrules.Forge{Place: place, Remote: remote, Number: number}
	client, repo, err := s.connect(ctx, forge, repo, env, nil)
	if err != nil {
		return a, err
	}
	pull, err := openPull(ctx, client)
	if err != nil {
		return a, err
	}
	a.Target = reviewrules.Target{Kind: reviewrules.Pull, Forge: forge, Words: fmt.Sprintf("pull request %d of %s/%s", number, place.Owner, place.Name)}
	a.fork = pull.Fork
	if a.settingsAt, err = repo.Fetch(ctx, forge.Remote, "refs/heads/"+pull.BaseBranch); err != nil {
		return a, err
	}
	if err := fetchHead(ctx, repo, forge.Remote, pull); err != nil {
		return a, err
	}
	parted, err := repo.MergeBase(ctx, a.settingsAt, pull.HeadSHA)
	if err != nil {
		return a, err
	}
	return a, mustDiffer(ctx, repo, parted, pull.HeadSHA, a.Words)
}

// aimAtMessage notes the work tree as a message will find it.
func aimAtMessage(ctx context.Context, repo *git.Repo, id drover.MessageID) (aim, error) {
	head, headErr := repo.Resolve(ctx, "HEAD")
	before, beforeErr := repo.Snapshot(ctx)
	target := reviewrules.Target{Kind: reviewrules.PendingMessage, Words: "the work of message " + string(id), Base: head, Before: before}
	return aim{Target: target, settingsAt: head}, cmp.Or(headErr, beforeErr)
}

// madeByMessage returns the target for what a message made: the branch if the message committed all its
// work, or else the uncommitted changes. Either way it leaves out what was there before.
func madeByMessage(ctx context.Context, repo *git.Repo, pending reviewrules.Target) (reviewrules.Target, error) {
	target, targetErr := committedTarget(ctx, repo)
	snapshot, snapshotErr := repo.Snapshot(ctx)
	if err := cmp.Or(targetErr, snapshotErr); err != nil {
		return target, err
	}
	dirtBefore, beforeErr := repo.Changes(ctx, pending.Base, pending.Before)
	dirtNow, nowErr := repo.Changes(ctx, "HEAD", snapshot)
	target.Words, target.Base, target.Exact = pending.Words, pending.Base, true
	if len(dirtNow) > 0 && !slices.Equal(dirtBefore, dirtNow) {
		target.Kind, target.Base = reviewrules.Uncommitted, pending.Before
	}
	return target, errors.Join(beforeErr, nowErr)
}
