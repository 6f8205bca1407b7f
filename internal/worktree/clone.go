package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/home"
)

// PlanClone is for a repository that is named by its URL. Sessions share one clone of it.
func PlanClone(h home.Home, repo, ref string) Plan {
	return Plan{From: filepath.Join(h.Clones(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(repo)))), Repo: repo, Ref: ref}
}

// Rehome returns a worktree of a clone as another host has it, and the folder in it.
func Rehome(h home.Home, session string, tree drover.Worktree) (*drover.Worktree, string) {
	there, dir := PlanClone(h, tree.Repo, tree.Ref).For(h, session)
	there.Base, there.Push = tree.Base, tree.Push
	return there, dir
}

// Push sends the session's own branch to the repository that was cloned, if it has any
// work. It forces nothing.
func Push(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox, branch *drover.Branch) error {
	if branch.Name != tree.Branch {
		return fmt.Errorf("the agent switched to branch %s, and drover pushes only %s", branch.Name, tree.Branch)
	} else if branch.Head == branch.Base {
		return nil
	}
	repo, err := open(ctx, tree, env, sandbox)
	if err == nil {
		err = repo.Push(ctx, tree.Repo, branch.Head, branch.Name)
	}
	if branch.Pushed = err == nil; errors.Is(err, git.ErrMoved) {
		return fmt.Errorf("the repository's %s has commits that this one lacks, as after an amend, and drover forces nothing", branch.Name)
	}
	return err
}
