package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// CheckPush fails if the repository that a folder is in has no remote to push to.
func CheckPush(ctx context.Context, from string, env []string, sandbox confine.Sandbox) error {
	repo, err := git.Open(ctx, from, env, sandbox)
	if err == nil {
		_, err = repo.PushRemote(ctx)
	}
	return err
}

// Push sends the session's own branch, if it has any work, to where the person's
// repository or the clone pushes. It forces nothing.
func Push(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox, done Committed) error {
	branch := done.Branch
	switch {
	case len(words.Committed(done.LeftOut)) > 0:
		return errors.New("its commits hold what must not leave this machine")
	case branch.Name != tree.Branch:
		return fmt.Errorf("the commits are on branch %s, and drover pushes only %s", branch.Name, tree.Branch)
	case branch.Head == tree.Base:
		return nil
	}
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return err
	}
	remote, err := checkout.PushRemote(ctx)
	if err != nil {
		return err
	}
	err = checkout.Source().Push(ctx, remote, branch.Head, branch.Name)
	if branch.Pushed = err == nil; errors.Is(err, git.ErrMoved) {
		return fmt.Errorf("the remote's %s has commits that this one lacks, as after an amend, and drover forces nothing", branch.Name)
	}
	return err
}
