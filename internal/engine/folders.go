package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// prepareFolder readies a session's folder for the message that is about to be handed over.
func (e *Engine) prepareFolder(ctx context.Context, state session.State) session.Prepared {
	if err := e.awaitFolder(ctx, state); err != nil {
		return session.Prepared{Cause: rejection.Cause{Kind: drover.RejectedHostStopped}}
	}
	if state.Worktree != nil {
		return e.prepareWorktree(ctx, state)
	}
	env := e.environment(state.Name)
	// A read-only policy cannot stop every write, so it still needs a checkpoint.
	subject := checkpoint.Subject{
		Message: state.Work.Root, Session: state.Name, Dir: state.Dir, ReadOnly: state.Front().Policy == policy.ReadOnly, Ignores: checkpoint.IgnoresOf(env),
	}
	if err := e.opts.Checkpoints.Begin(ctx, subject, e.config().Undo); err != nil {
		return session.Prepared{Cause: rejection.Cause{
			Kind: drover.RejectedStartFailed, Detail: fmt.Sprintf("no checkpoint of its folder could be saved, so its work could not be undone: %v", err),
		}}
	}
	return session.Prepared{}
}

func (e *Engine) prepareWorktree(ctx context.Context, state session.State) (prepared session.Prepared) {
	if worktree.Missing(state.Worktree.Path) {
		return session.Prepared{Gone: true}
	}
	env := e.workEnvironment(ctx, state)
	err := e.setUpWorktree(ctx, state, env)
	if merge := state.Front().Merge; err == nil && merge != nil && state.Work.Continue == nil {
		var notes []string
		notes, err = worktree.BeginMerge(e.watchRemotes(ctx, ctx, state.Name, env), *state.Worktree, git.Span{From: merge.Base, To: merge.Commit}, merge.Own, env, e.sandbox(state.Sandbox))
		for _, note := range notes {
			e.tell(ctx, state.Name, session.Noted{Text: gitLine(env, note)})
		}
	}
	if err != nil {
		return session.Prepared{Cause: rejection.Cause{Kind: drover.RejectedStartFailed, Detail: text.Masker(env).Replace(err.Error())}}
	}
	// Without the head, the message's work is counted from where the last one's ended.
	if repo, err := git.Open(ctx, state.Worktree.From, env, e.sandbox(state.Sandbox)); err == nil {
		prepared.Head, _ = repo.Resolve(ctx, "refs/heads/"+state.Worktree.Branch)
	}
	return prepared
}

// saveWork takes the checkpoint that follows a message. A failure is recorded as a harm, since nobody
// can then tell what the message changed.
func (e *Engine) saveWork(ctx context.Context, state session.State) session.Saved {
	ctx, cancel := context.WithTimeout(ctx, commitLimit)
	defer cancel()
	env := e.environment(state.Name)
	changes, err := e.opts.Checkpoints.Finish(ctx, state.Work.Root, e.config().Undo, checkpoint.Git{Env: env, Sandbox: e.sandbox(state.Sandbox)})
	switch {
	case errors.Is(err, checkpoint.ErrNone):
		// Before a crash, this was done already and found no change.
	case err != nil:
		e.opts.Log.Warn("cannot save a checkpoint", "session", state.Name, "error", err)
		changes.Harms = append(changes.Harms, drover.Harm{Kind: drover.HarmUnknown, Names: checkpoint.NamesOf([]string{err.Error()})})
	}
	return session.Saved{Changes: &changes}
}
