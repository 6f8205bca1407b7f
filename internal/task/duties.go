package task

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// perform does the duty that is due for a task. After an error it is tried again.
func (d *driver) perform(ctx context.Context, task taskrules.State) error {
	state, err := d.Store.SessionAlone(ctx, d.name)
	if err != nil {
		return err
	}
	// What drover does for a task is on record as the task's own doing.
	ctx = identity.With(ctx, identity.Principal{Actor: drover.Actor("task:" + d.name)})
	switch task.Due {
	case taskrules.Check:
		err = d.check(ctx, task, state)
	case taskrules.Review:
		err = d.review(ctx, task)
	case taskrules.Fetch:
		err = d.fetch(ctx, state)
	case taskrules.Push:
		err = d.push(ctx, task, state)
	case taskrules.SendRepair:
		err = d.sendRepair(ctx, task, state)
	case taskrules.Report:
		return d.report(ctx, state)
	case taskrules.EndWithParent:
		_, err = d.Engine.Close(d.life, d.name) // It is finished, though the task's state changes with it.
		return err
	case taskrules.Tend:
		return d.tend(ctx, task, state)
	case taskrules.Remove, taskrules.Close:
		return d.tidy(ctx, task)
	}
	if err == nil || ctx.Err() != nil || problem.Is(err, drover.ProblemStoreUnavailable) || problem.Is(err, drover.ProblemShuttingDown) {
		return err
	}
	env, _ := d.tools(state)
	return d.updateOne(ctx, d.name, func(s taskrules.State) taskrules.State {
		return taskrules.Failed(s, string(task.Head), fmt.Sprintf("its %s could not begin: %s", task.Due, gitLine(env, err)))
	})
}

func (d *driver) check(ctx context.Context, task taskrules.State, state session.State) error {
	if err := d.checks.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.checks.Release(1)
	c, err := d.newChecker(ctx, task, state)
	if err != nil {
		return err
	}
	failure, err := c.run(ctx, string(task.Head), commandsOf(task, state))
	if err != nil {
		return err
	}
	check := drover.Check{Passed: true}
	if failure != nil {
		check = failure.Check
		check.OnBase = c.onBase(ctx, task.Base, commandsOf(task, state)[0])
	}
	return d.updateOne(ctx, d.name, func(s taskrules.State) taskrules.State { return taskrules.Checked(s, string(task.Head), check) })
}

func (d *driver) review(ctx context.Context, task taskrules.State) error {
	env, err := d.envs.Read(d.name)
	if err != nil {
		return problem.Store(err)
	}
	return d.reviews.StartForTask(ctx, review.TaskReview{
		ID: task.OwnReviews[len(task.OwnReviews)-1].ID, Session: d.name, Verify: task.Terms.Verify, Env: env,
		Branch: drover.Branch{Name: task.Branch, Base: task.Base, Head: string(task.Head)},
	})
}

func (d *driver) sendRepair(ctx context.Context, task taskrules.State, state session.State) error {
	env, err := d.envs.Read(d.name)
	if err != nil {
		return problem.Store(err)
	}
	repair := task.Repair
	request := drover.Request{
		ID: repair.ID, Session: d.name, Prompt: repair.Prompt, Verify: repair.Verify,
		Sandbox: state.Sandbox, IfBusy: drover.IfBusyFollowUp, Caller: &drover.Caller{Env: env},
	}
	// An answer to a comment may change nothing. If it does, the task starts the review itself.
	source := engine.Source{Origin: drover.OriginLanding}
	if repair.Tip != "" {
		request.Review, source.Merge = task.Terms.Review, &session.Merge{Base: cmp.Or(repair.Base, task.Base), Commit: repair.Tip, Own: repair.Own}
	}
	return d.Engine.Update(ctx, func(tx *engine.Tx) error {
		_, _, err := tx.Send(request, source)
		return err
	})
}

// tidy removes the worktree and the branch of a task that has landed or is empty. What would lose work stays.
func (d *driver) tidy(ctx context.Context, task taskrules.State) error {
	if !d.worktree.TryLock() {
		return nil // A message is on its way, and the task will be observed again.
	}
	defer d.worktree.Unlock()
	now, err := d.observe(ctx)
	if err != nil || now.Due != task.Due || now.Head != task.Head {
		return err
	}
	// A removal that has begun is finished, though the task's state changes with it.
	ctx = d.life
	stored, err := d.Store.Session(ctx, d.name)
	// The end of a pull request stops a repair of it.
	if err != nil || stored.Busy() && (task.Proposal == nil || task.Due != taskrules.Close) {
		return err
	}
	d.observing.Lock()
	defer d.observing.Unlock()
	kept, err := d.remove(ctx, task, stored.State)
	if err != nil {
		return err
	}
	return d.updateOne(ctx, d.name, func(s taskrules.State) taskrules.State {
		if s.Tidy, s.Kept = true, kept; s.End != "" {
			s.Proposal = nil
		}
		return s
	})
}

// remove returns a sentence about what it had to keep, if anything.
func (d *driver) remove(ctx context.Context, task taskrules.State, state session.State) (kept string, err error) {
	tree := *state.Worktree
	env, sandbox := d.tools(state)
	files := worktree.KeptDir(d.Home, d.name, state.CreatedAt)
	switch {
	case state.Attached:
		return "Its worktree is kept, since it is open in the agent's own interface.", nil
	case task.Due == taskrules.Close:
		closed, err := d.Engine.Close(ctx, d.name)
		if err != nil || closed.Worktree.Kept != "" {
			return cmp.Or(closed.Worktree, &tree).Kept, err
		}
	case worktree.Exists(&tree):
		if err := worktree.Remove(git.Hurry(ctx), tree, env, sandbox, files); err != nil {
			return fmt.Sprintf("Its worktree %s is kept (%s).", tree.Path, gitLine(env, err)), ctx.Err()
		}
	}
	if !worktree.Missing(files) {
		kept = words.Kept(files)
	}
	if task.Head == "" || tree.Repo != "" && worktree.Missing(tree.From) {
		return kept, nil
	} else if task.Pull != nil && task.Published != string(task.Head) {
		return strings.TrimSpace(fmt.Sprintf("%s Its branch %s is kept, since it has commits that the pull request lacks.", kept, tree.Branch)), nil
	}
	repo, err := git.Open(ctx, tree.From, env, sandbox)
	if err == nil {
		err = repo.DeleteBranch(ctx, tree.Branch, string(task.Head))
	}
	if err != nil {
		kept = strings.TrimSpace(kept + " " + words.Sentence(gitLine(env, err)))
	}
	return kept, ctx.Err()
}
