package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// These are the steps of a tending that keep the task's branch, the pull request's and the base branch together.
// drover never forces a push, so each of them only adds to what the forge has.

func (t *tender) head() string { return string(t.task.Head) }

// aim gives the pull request its base branch, and fetches that.
func (t *tender) aim(ctx context.Context) (err error) {
	p, onto := *t.task.Proposal, t.task.Onto
	stacked := p.Sight.Stack != ""
	if t.task.Pull != nil && !p.Stacked && t.pull.BaseBranch != p.Base { // Somebody has changed it on the forge.
		onto = t.pull.BaseBranch
	}
	base := cmp.Or(p.Sight.Stack, onto)
	switch t.tip, err = t.repo.Fetch(ctx, p.Remote, "refs/heads/"+base); {
	case errors.Is(err, git.ErrUnknown) && stacked: // The other task is about to hear that it was merged.
		return errEnough
	case errors.Is(err, git.ErrUnknown):
		return fmt.Errorf("%s/%s has no branch %s; push that, or name another with --onto", p.Place.Owner, p.Place.Name, base)
	case err == nil && t.task.Pull != nil && t.pull.BaseBranch != base:
		err, t.pull.BaseBranch = t.client().Edit(ctx, base, "", ""), base
	}
	if err != nil {
		return err
	}
	return t.note(ctx, func(s *taskrules.State, p *taskrules.Proposal) { s.Onto, p.Base, p.Stacked = onto, base, stacked })
}

// theirs returns the commit of a branch where the pull request's is, or "" if there is no such branch.
func (t *tender) theirs(ctx context.Context, branch string) (string, error) {
	commit, err := t.repo.Fetch(ctx, t.task.Proposal.PushTo, "refs/heads/"+branch)
	if errors.Is(err, git.ErrUnknown) {
		return "", nil
	}
	return commit, err
}

// chooseBranch keeps the first push away from a branch that is somebody else's, or an earlier task's.
func (t *tender) chooseBranch(ctx context.Context) error {
	branch := t.task.Branch
	theirs, err := t.theirs(ctx, branch)
	if err == nil && theirs != "" {
		var ours bool
		if ours, err = t.repo.Contains(ctx, t.head(), theirs); !ours {
			branch += "-" + t.marker()[:6]
		}
	}
	if err != nil {
		return err
	}
	return t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Branch = branch })
}

// takeTheirs brings what others have pushed to the pull request into the task's branch.
func (t *tender) takeTheirs(ctx context.Context) error {
	head, pushed := t.head(), t.task.Proposal.Pushed
	if pushed == "" {
		return t.chooseBranch(ctx)
	}
	theirs, err := t.theirs(ctx, t.task.Proposal.Branch)
	if err != nil || theirs == "" {
		return err
	} else if theirs == head {
		return t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Pushed = head })
	}
	theyAdded, theirsErr := t.repo.Contains(ctx, theirs, pushed)
	weAdded, oursErr := t.repo.Contains(ctx, head, pushed)
	if err := cmp.Or(theirsErr, oursErr); err != nil {
		return err
	}
	base := pushed
	if theyAdded && weAdded {
		if base, err = t.repo.MergeBase(ctx, head, theirs); err != nil || base == theirs {
			return err
		}
	}

	to, conflicts := theirs, []string(nil)
	switch {
	case base == head:
	case theyAdded:
		to, conflicts, err = t.merge(ctx, git.Span{From: base, To: theirs}, "Merge what was pushed to the pull request")
	default: // A merge would bring back the commits that they have taken out.
		to, conflicts, err = t.repo.Land(ctx, theirs, git.Landing{Span: git.Span{From: base, To: head}, Strategy: drover.StrategyRebase, Message: "Repeat the latest work of task " + t.name})
		if err == nil && len(conflicts) > 0 {
			return fmt.Errorf("somebody rewrote its branch to %.12s, which conflicts with the task's later commits; rebase %s on that", theirs, t.task.Branch)
		}
	}
	if err != nil {
		return err
	} else if len(conflicts) > 0 {
		return t.clash(ctx, taskrules.Clash{Base: base, Commit: theirs, Own: true, Files: conflicts})
	}
	// They may have merged the base branch, whose changes are not the task's.
	merged, err := t.repo.MergeBase(ctx, to, t.tip)
	if err != nil {
		return err
	}
	return t.moveBranch(ctx, to, merged, theirs)
}

func (t *tender) merge(ctx context.Context, span git.Span, message string) (commit string, conflicts []string, err error) {
	return t.repo.Land(ctx, t.head(), git.Landing{Span: span, Strategy: drover.StrategyMerge, Message: message, Always: true})
}

func (t *tender) clash(ctx context.Context, clash taskrules.Clash) error {
	return t.finish(ctx, func(s taskrules.State) taskrules.State { return taskrules.Clashed(s, clash, drover.NewMessageID()) })
}

// moveBranch gives the task a new head, which is checked and reviewed like any other before the tending goes on.
func (t *tender) moveBranch(ctx context.Context, to, merged, pushed string) error {
	if known, err := t.repo.Contains(ctx, t.task.Base, merged); err != nil {
		return err
	} else if known {
		merged = ""
	}
	// Nobody may observe the new head before the record says what it holds.
	t.observing.Lock()
	defer t.observing.Unlock()
	defer t.wake.Notify()
	env, sandbox := t.tools(t.session)
	if err := worktree.Move(t.life, *t.session.Worktree, git.Span{From: t.head(), To: to}, merged, env, sandbox); err != nil {
		return err
	}
	return cmp.Or(t.note(t.life, func(_ *taskrules.State, p *taskrules.Proposal) { p.Pushed = pushed }), errEnough)
}

// fitsTip reports whether the task's work still merges with its base branch.
func (t *tender) fitsTip(ctx context.Context) (bool, error) {
	commit, _, err := t.repo.Land(ctx, t.task.Proposal.Sight.Tip, git.Landing{Span: git.Span{From: t.task.Base, To: t.head()}, Message: t.name, Trial: true})
	return commit != "", err
}

// fitBase merges the base branch into the task's if the two conflict. It does so too if the task began
// with another's commits, and the base branch got that work in other commits.
func (t *tender) fitBase(ctx context.Context) error {
	beganThere, err := t.repo.Contains(ctx, t.tip, t.task.Base)
	if err == nil && !beganThere {
		err = t.mustBePublic(ctx)
	}
	if err != nil {
		return err
	}
	if beganThere {
		commit, _, err := t.repo.Land(ctx, t.tip, git.Landing{Span: git.Span{From: t.task.Base, To: t.head()}, Message: t.name, Trial: true})
		if err != nil || commit != "" {
			return err
		}
	}
	return t.catchUp(ctx)
}

// catchUp merges the base branch into the task's, unless that has it.
func (t *tender) catchUp(ctx context.Context) error {
	if has, err := t.repo.Contains(ctx, t.head(), t.tip); has || err != nil {
		return err
	}
	to, conflicts, err := t.merge(ctx, git.Span{From: t.task.Base, To: t.tip}, fmt.Sprintf("Merge %s into %s", t.task.Proposal.Base, t.task.Branch))
	if err != nil {
		return err
	} else if len(conflicts) > 0 {
		return t.clash(ctx, taskrules.Clash{Base: t.task.Base, Commit: t.tip, Files: conflicts})
	}
	return t.moveBranch(ctx, to, t.tip, t.task.Proposal.Pushed)
}

// mustBePublic fails if a push would publish commits of the person's from which the task began.
func (t *tender) mustBePublic(ctx context.Context) error {
	public := []string{t.tip, t.task.Proposal.Pushed}
	for _, name := range t.task.After {
		before, err := t.current(ctx, name)
		if err != nil {
			continue // It has been pruned.
		}
		if arrived, _ := t.repo.Contains(ctx, t.tip, cmp.Or(before.Landed, t.head())); arrived {
			public = append(public, before.Arrival.Head)
		} else if before.Pull != nil {
			public = append(public, before.Published)
		}
	}
	commits, err := t.repo.Log(ctx, []string{t.task.Base}, slices.DeleteFunc(public, func(commit string) bool { return commit == "" }))
	if commits = slices.DeleteFunc(commits, func(c git.Logged) bool { return len(c.Parents) > 1 }); err != nil || len(commits) == 0 {
		return err
	}
	return fmt.Errorf("it began from %s that the forge's %s lacks, such as %.10s; push that work first", words.Count(len(commits), "commit"), t.task.Proposal.Base, commits[0].ID)
}

// push sends the task's head, unless its new commits hold what must not leave the machine.
func (t *tender) push(ctx context.Context) error {
	p := t.task.Proposal
	if p.Pushed == t.head() {
		return nil
	}
	held, err := t.repo.HeldIn(ctx, t.head(), t.tip, cmp.Or(p.Pushed, t.tip))
	if err != nil {
		return err
	} else if len(held) > 0 {
		return fmt.Errorf("its commits hold %s; take that out of them", words.LeftOut(held))
	}
	if err := t.repo.Push(ctx, p.PushTo, t.head(), p.Branch); errors.Is(err, git.ErrMoved) && t.task.Pull != nil {
		return cmp.Or(t.takeTheirs(ctx), err)
	} else if err != nil {
		return err
	}
	return t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Pushed = t.head() })
}
