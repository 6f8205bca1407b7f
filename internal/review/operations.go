package review

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/git"
)

func (d *executor) operate(ctx context.Context) (reviewrules.Input, error) {
	switch d.Phase {
	case reviewrules.Awaiting:
		return d.await(ctx)
	case reviewrules.Surveying:
		return d.survey(ctx)
	case reviewrules.Rereading:
		head, err := d.head(ctx)
		return reviewrules.Reread{Head: head}, err
	case reviewrules.Posting:
		return d.post(ctx)
	case reviewrules.Inspecting:
		return d.inspect(ctx)
	case reviewrules.Verifying:
		return d.verify(ctx)
	case reviewrules.Landing:
		return d.land(ctx)
	case reviewrules.Settling:
		return d.settle(ctx)
	case reviewrules.Confirming:
		return d.confirm(ctx)
	default:
		return nil, fmt.Errorf("this version of drover does not know the phase %q; upgrade it", d.Phase)
	}
}

// head reads where the target is now.
func (d *executor) head(ctx context.Context) (string, error) {
	if d.SetAside != "" {
		return d.tip(ctx, d.AsideBranch())
	}
	return d.origin(ctx)
}

// origin reads where the work that was named for review is now.
func (d *executor) origin(ctx context.Context) (string, error) {
	switch d.Target.Kind {
	case reviewrules.Pull:
		pull, err := d.readPull(ctx)
		return pull.HeadSHA, err
	case reviewrules.Uncommitted:
		return d.repo.Snapshot(ctx)
	case reviewrules.Detached:
		return d.repo.Resolve(ctx, "HEAD")
	default:
		return d.tip(ctx, d.Target.Branch)
	}
}

func (d *executor) survey(ctx context.Context) (_ reviewrules.Input, err error) {
	var found reviewrules.Surveyed
	base := d.Target.Base
	if d.Target.Kind == reviewrules.Pull {
		base, err = d.surveyPull(ctx, &found)
	} else {
		found.Head, err = d.head(ctx)
	}
	if found.Base = base; err == nil && !d.Target.Exact {
		found.Base, err = d.repo.MergeBase(ctx, base, found.Head)
	}
	if err != nil {
		return nil, err
	}
	if found.LeftOut, err = d.leftOut(ctx, found.Head); err != nil {
		return nil, err
	}
	d.LeftOut = found.LeftOut
	p, err := d.diff(ctx, found.Base, found.Head)
	if err != nil {
		return nil, err
	}
	found.Parts, found.Bytes, found.Files, found.Angles = len(p.parts), p.bytes, len(p.Files), p.Angles()
	for _, file := range p.Files {
		if file.Binary {
			found.Binary = append(found.Binary, file.Path)
		}
	}
	found.Spent, err = d.Store.ReviewSpent(ctx, d.ID)
	return found, problem.Store(err)
}

// leftOut returns what the work tree under review has that the reviewers will not see.
func (d *executor) leftOut(ctx context.Context, head string) ([]drover.LeftOut, error) {
	// If the target is not checked out here, keep what is known. For a message's worktree, its outcome
	// gave the list.
	if current, err := d.repo.Branch(ctx); err != nil || d.Target.Kind == reviewrules.Pull || d.Target.Kind == reviewrules.Branch && current != d.Target.Branch {
		return d.LeftOut, err
	}
	left, err := d.repo.Uncommitted(ctx)
	if err == nil && d.repo.Source() != d.repo {
		var held []drover.LeftOut
		if err = d.repo.Share(ctx, head); err == nil {
			held, err = d.repo.HeldIn(ctx, head)
		}
		left.LeftOut = append(left.LeftOut, held...)
	}
	return holdback.Summary(words.Needing(left.LeftOut)), err
}

// inspect commits what the fixer left uncommitted, and asks git about its claims.
func (d *executor) inspect(ctx context.Context) (reviewrules.Input, error) {
	tree, err := d.checkOut(ctx, forFixing)
	if err != nil {
		return nil, err
	}
	if len(d.Round.Fix.Tackled) > 0 {
		// Unresolved conflicts stay uncommitted, and so go back to the fixer.
		if _, err := tree.CommitAll(ctx, d.FixMessage()); err != nil && !errors.Is(err, git.ErrRefused) {
			return nil, err
		}
	}
	if _, err := tree.SyncHead(ctx); err != nil {
		return nil, err
	}
	var seen reviewrules.Inspected
	if seen.Head, err = tree.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	// The fixer can write all of its own .git, so only the source repository is trusted.
	source := tree.Source()
	if seen.Committed, err = source.FindCommit(ctx, d.Round.Head, seen.Head, d.FixTrailer()); err != nil {
		return nil, err
	}
	dirt, dirtErr := tree.Uncommitted(ctx)
	held, heldErr := tree.HeldIn(ctx, seen.Head, d.Round.Head)
	for _, l := range holdback.Summary(words.Needing(append(dirt.LeftOut, held...))) {
		if l.Reason == drover.LeftOutRepository {
			dirt.Untracked = true
		} else {
			seen.LeftOut = append(seen.LeftOut, l)
		}
	}
	descends, descendsErr := source.Contains(ctx, seen.Head, d.Round.Head)
	changes, changesErr := source.Changes(ctx, d.Round.Head, seen.Head)
	commits, commitsErr := d.newCommits(ctx, seen.Head)
	seen.Tracked, seen.Untracked, seen.Descends, seen.Commits = dirt.Tracked, dirt.Untracked, descends, commits
	for _, change := range changes {
		seen.Before = append(seen.Before, reviewrules.Blob{Path: change.Path, ID: change.Before})
		seen.After = append(seen.After, reviewrules.Blob{Path: change.Path, ID: change.After})
	}
	return seen, errors.Join(dirtErr, heldErr, descendsErr, changesErr, commitsErr)
}

// newCommits gives the whole id of each fixing commit that is in head, and not in
// the reviewed one.
func (d *executor) newCommits(ctx context.Context, head string) (map[string]string, error) {
	commits := map[string]string{}
	for _, claimed := range d.Round.Fix.Tackled {
		if _, asked := commits[claimed]; asked {
			continue
		}
		commits[claimed] = ""
		whole, err := d.repo.Resolve(ctx, claimed)
		if errors.Is(err, git.ErrUnknown) {
			continue
		}
		now, nowErr := d.repo.Contains(ctx, head, whole)
		before, beforeErr := d.repo.Contains(ctx, d.Round.Head, whole)
		if err := errors.Join(err, nowErr, beforeErr); err != nil {
			return nil, err
		}
		if now && !before {
			commits[claimed] = whole
		}
	}
	return commits, nil
}

func (d *executor) land(ctx context.Context) (reviewrules.Input, error) {
	var landed reviewrules.Landed
	var err error
	switch fixed := d.Round.Fix.Head; d.Target.Kind {
	case reviewrules.Pull:
		landed.Head, err = d.push(ctx)
	case reviewrules.Branch:
		err = d.repoOf(ctx, d.Target.Branch).FastForward(ctx, d.Target.Branch, d.Round.Head, fixed)
	default:
		landed.Head, err = fixed, d.repoOf(ctx, d.AsideBranch()).SetBranch(ctx, d.AsideBranch(), fixed)
	}
	if err == nil {
		err = syncWorktree(ctx, d.repo)
	}
	switch landed.Moved = errors.Is(err, git.ErrMoved); {
	case errors.Is(err, git.ErrRefused):
		return reviewrules.Landed{Refusal: d.mask(err.Error())}, nil
	case landed.Moved, err == nil && landed.Head == "":
		landed.Head, err = d.head(ctx)
	}
	if err != nil || landed.Moved {
		return landed, err
	}
	commits, err := d.newCommits(ctx, landed.Head)
	landed.Contained = map[string]bool{}
	for commit, whole := range commits {
		landed.Contained[commit] = whole != ""
	}
	return landed, err
}

func (d *executor) confirm(ctx context.Context) (reviewrules.Input, error) {
	if d.Target.Kind == reviewrules.Pull {
		return d.confirmPull(ctx)
	}
	var confirmed reviewrules.Confirmed
	var err error
	if confirmed.Head, err = d.head(ctx); err == nil && d.SetAside != "" {
		confirmed.Origin, err = d.origin(ctx)
	}
	return confirmed, err
}

func (d *executor) await(ctx context.Context) (reviewrules.Input, error) {
	message, err := d.Engine.Wait(ctx, string(d.Spec.After))
	switch {
	case err != nil:
		return nil, err
	case message.Review != "" && message.Review != d.ID:
		return reviewrules.Awaited{Next: message.Review}, nil
	case message.Question:
		return reviewrules.Awaited{Needless: fmt.Sprintf("Message %s ended with a question, so its work was not reviewed; answer with `drover send -s %s`.", message.ID, message.Session)}, nil
	case message.Outcome != drover.OutcomeCompleted:
		return reviewrules.Awaited{Outcome: message.Outcome, Detail: fmt.Sprintf("Message %s ended %s, so its work was not reviewed", message.ID, message.Outcome)}, nil
	}
	stored, err := d.Store.Message(ctx, message.ID)
	if err != nil {
		return nil, problem.Store(err)
	}
	awaited := reviewrules.Awaited{Outcome: message.Outcome, LeftOut: words.Needing(message.LeftOut), Room: stored.Room, Spent: message.Usage}
	switch branch := message.Branch; {
	case branch == nil:
		awaited.Target, err = madeByMessage(ctx, d.repo, d.Target)
	case branch.Files == 0:
		awaited.Needless = fmt.Sprintf("There is nothing to review, since branch %s has no changes against its base.", branch.Name)
	default:
		awaited.Target = taskTarget(*branch)
	}
	return awaited, err
}
