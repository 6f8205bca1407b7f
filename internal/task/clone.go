package task

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A task that was sent with --repo works in its host's own clone. Its target is the remote's branch, of which the
// clone has only a copy.

func (d *driver) lacksBranch(ctx context.Context, state session.State) bool {
	if state.Worktree.Repo == "" {
		return false
	}
	env, sandbox := d.tools(state)
	return worktree.Absent(ctx, *state.Worktree, env, sandbox)
}

// fetch brings the branch of a task that began on another host.
func (d *driver) fetch(ctx context.Context, state session.State) error {
	defer d.wake.Notify()
	env, sandbox := d.tools(state)
	return worktree.Fetch(ctx, *state.Worktree, env, sandbox)
}

// push sends commits that no message made, such as a review's fixes.
func (d *driver) push(ctx context.Context, task taskrules.State, state session.State) error {
	env, sandbox := d.tools(state)
	if err := worktree.PushLater(ctx, *state.Worktree, string(task.Head), env, sandbox); err != nil {
		return err
	}
	return d.updateOne(ctx, d.name, func(s taskrules.State) taskrules.State {
		s.Pushed = string(task.Head)
		return s
	})
}

// turnPause is the wait before a host asks again for its [landingTurn].
const turnPause = 500 * time.Millisecond

// A landingTurn keeps hosts from checking their own candidates for one remote branch at once. Only one of those
// could be pushed, since the remote takes nothing that lacks its latest commit.
type landingTurn struct {
	*Service
	duty string
}

// take reports whether this host may go on with a round.
func (t *landingTurn) take(ctx context.Context, task taskrules.State) (bool, error) {
	if !task.InClone || t.duty != "" {
		return true, nil
	}
	duty := fmt.Sprintf("land %s %s", task.Dir, task.Landing.Onto)
	taken, err := t.Store.Claim(ctx, duty)
	if taken {
		t.duty = duty
	}
	return taken, err
}

// pass lets other hosts land.
func (t *landingTurn) pass(ctx context.Context) {
	for t.duty != "" && ctx.Err() == nil {
		if t.Store.Release(ctx, t.duty) == nil || sleep.For(ctx, pollEvery) != nil {
			t.duty = ""
		}
	}
}

// copyTarget returns the remote's branch that work began on, if it began on one, and makes sure that the clone has a copy.
func copyTarget(ctx context.Context, clone *git.Repo, known, ref string) string {
	const remote = "refs/remotes/" + git.Origin + "/"
	if known == "" && ref != "" {
		known = clone.Target(ctx, remote+strings.TrimPrefix(ref, "refs/heads/"))
	}
	if has, err := clone.HasBranch(ctx, known); !has && err == nil {
		_ = clone.SetBranch(ctx, known, remote+known) // A landing fetches it anyway.
	}
	return known
}
