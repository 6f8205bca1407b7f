package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A tender brings a task's pull request up to date, and does what that then needs. Each of its steps first looks
// whether it has been done, so a tending that is cut off anywhere is simply begun again.
type tender struct {
	*driver
	*connection
	task    taskrules.State
	session session.State
	poll    time.Duration
	// pull is as last read, if there is one. tip is the commit of its base branch.
	pull forge.Pull
	tip  string
}

// errEnough ends a tending whose next step must wait for something else.
var errEnough = errors.New("the pull request needs no more for now")

func (d *driver) tend(ctx context.Context, task taskrules.State, state session.State) error {
	if err := d.tendings.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.tendings.Release(1)
	t := &tender{driver: d, task: task, session: state}
	var err error
	for _, step := range []func(context.Context) error{t.reach, t.readPull, t.aim, t.takeTheirs, t.fitBase, t.publish, t.answer, t.weigh} {
		if err = step(ctx); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failed := err != nil && !errors.Is(err, errEnough)
	if failed {
		d.connections.forget(d.name)
	}
	return t.change(ctx, func(s taskrules.State) taskrules.State {
		if failed {
			s = taskrules.Troubled(s, gitLine(d.Secrets(d.forgeEnv(d.name)), err), d.Engine.Now(), t.poll)
		}
		return s.WithProposal(func(_ *taskrules.State, p *taskrules.Proposal) { p.Tended = task.Proposal.Sight })
	})
}

// change commits a change of the task, and goes on from there.
func (t *tender) change(ctx context.Context, change func(taskrules.State) taskrules.State) error {
	wanted := false
	err := t.updateOne(ctx, t.name, func(s taskrules.State) taskrules.State {
		if wanted = s.Proposal != nil && s.End == "" && s.Head == t.task.Head; wanted {
			s = change(s)
			t.task = s
		}
		return s
	})
	if err == nil && !wanted {
		return errEnough
	}
	return err
}

func (t *tender) note(ctx context.Context, change func(*taskrules.State, *taskrules.Proposal)) error {
	return t.change(ctx, func(s taskrules.State) taskrules.State { return s.WithProposal(change) })
}

// finish commits the last change of a tending.
func (t *tender) finish(ctx context.Context, change func(taskrules.State) taskrules.State) error {
	return cmp.Or(t.change(ctx, change), errEnough)
}

func (t *tender) client() forge.Client { return t.server.Pull(t.task.Pull.Number) }

// reach finds the forge, and the repository there that takes the branch. Both stay the same once that is pushed.
func (t *tender) reach(ctx context.Context) (err error) {
	first := t.task.Proposal.Pushed == ""
	if t.poll = forges.Poll(t.Settings(), t.task.Proposal.Place); first {
		repo, err := t.openRepo(ctx, t.task)
		if err != nil {
			return err
		}
		place, remote, err := t.locate(ctx, repo, t.forgeEnv(t.name))
		if err == nil {
			err = t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Place, p.Remote = place, remote })
		}
		if err != nil {
			return err
		}
		t.poll = forges.Poll(t.Settings(), place)
		t.connections.forget(t.name)
	}
	if t.connection, err = t.connect(ctx, t.task); err != nil || !first {
		return err
	}
	about, err := t.server.About(ctx)
	from, pushTo := t.task.Proposal.Place, t.task.Proposal.Remote
	if err == nil && !about.CanPush {
		from, err = t.server.Fork(ctx)
		pushTo = from.WebURL + ".git"
	}
	if err != nil {
		return err
	}
	return t.note(ctx, func(s *taskrules.State, p *taskrules.Proposal) {
		p.From, p.PushTo, s.Onto = from, pushTo, cmp.Or(s.Onto, about.DefaultBranch)
	})
}

func (t *tender) readPull(ctx context.Context) (err error) {
	if t.task.Pull == nil {
		return nil
	}
	if t.task.OnlyTipMoved() {
		if fits, err := t.fitsTip(ctx); fits || err != nil {
			return cmp.Or(err, errEnough)
		}
	}
	if t.pull, err = t.client().Pull(ctx); err != nil || t.pull.Open {
		return err
	}
	return t.end(ctx)
}

func (t *tender) end(ctx context.Context) error {
	if err := t.fetchMerge(ctx, t.task, t.pull); err != nil {
		return err
	}
	return t.finish(ctx, func(s taskrules.State) taskrules.State { return taskrules.Ended(s, t.pull) })
}

// weigh reads the checks and the comments, and does what they call for.
func (t *tender) weigh(ctx context.Context) error {
	look, err := t.readLook(ctx)
	if err != nil {
		return err
	}
	var action taskrules.Action
	var failed []forge.Run
	err = t.change(ctx, func(s taskrules.State) taskrules.State {
		s, action, failed = taskrules.Weigh(s, look, t.Engine.Now())
		return s
	})
	switch {
	case err != nil:
	case action == taskrules.GoBack:
		return t.goBack(ctx, failed, look.Comments)
	case action == taskrules.CatchUp:
		return t.catchUp(ctx)
	case action == taskrules.Conclude:
		return t.conclude(ctx)
	}
	return err
}

func (t *tender) conclude(ctx context.Context) error {
	block := t.client().Block(ctx)
	var merge, catchUp bool
	err := t.change(ctx, func(s taskrules.State) taskrules.State {
		s, merge, catchUp = taskrules.Concluded(s, t.pull, block, t.Engine.Now().Add(t.poll))
		return s
	})
	switch {
	case err == nil && catchUp:
		return t.catchUp(ctx)
	case err != nil || !merge:
		return err
	}
	// Its record may be behind a message that has just come.
	if state, err := t.Store.SessionAlone(ctx, t.name); err != nil || state.LastMessage != t.task.Seen {
		return err
	}
	t.pull, err = t.client().Merge(ctx, forge.Merge{
		Head: string(t.task.Head), Strategy: cmp.Or(t.task.Terms.Strategy, drover.StrategySquash),
		Title: fmt.Sprintf("%s (#%d)", t.pull.Title, t.pull.Number), Message: "Drover-Task: " + t.name,
	})
	if err != nil {
		return err
	}
	return t.end(ctx)
}
