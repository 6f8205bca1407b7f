// Package worktree makes, commits and removes the worktree of a session. Every
// operation is safe to repeat, also after it was killed halfway.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/home"
)

const branchPrefix = "drover/"

// A Plan is a worktree that a session is yet to get.
type Plan struct {
	// From is the person's folder, and Base its commit.
	From, Base string
	// Repo is set if From is to be a clone. Without a Ref, the work before it gives the base.
	Repo, Ref string
	// LeavesWork is set if From has uncommitted changes, which stay behind.
	LeavesWork bool
	inside     string
}

// NewPlan looks at the folder that a session is opened from, and changes nothing.
func NewPlan(ctx context.Context, h home.Home, session, from string, env []string, sandbox confine.Sandbox) (Plan, error) {
	repo, err := git.Open(ctx, from, env, sandbox)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{From: from}
	if plan.inside, err = filepath.Rel(repo.Root, from); err != nil || !filepath.IsLocal(plan.inside) {
		plan.inside = "."
	}
	tree, _ := plan.For(h, session)
	if taken, err := repo.HasBranch(ctx, tree.Branch); err != nil {
		return plan, err
	} else if taken || !Missing(tree.Path) {
		return plan, fmt.Errorf("the branch %s or the folder %s exists already; give the session another name", tree.Branch, tree.Path)
	}
	if plan.Base, err = repo.Resolve(ctx, "HEAD"); err != nil {
		return plan, err
	}
	dirt, err := repo.Dirt(ctx)
	plan.LeavesWork = dirt.Tracked
	return plan, err
}

// For returns a session's worktree, and the folder in it that stands for From.
func (p Plan) For(h home.Home, session string) (tree *drover.Worktree, dir string) {
	tree = &drover.Worktree{Path: filepath.Join(h.Worktrees(), session), Branch: branchPrefix + session, From: p.From, Base: p.Base, Repo: p.Repo, Ref: p.Ref}
	return tree, filepath.Join(tree.Path, p.inside)
}

// Follows reports whether work that is sent from dir can build on a worktree, which
// it can unless dir is in another repository.
func Follows(ctx context.Context, before drover.Worktree, dir string, env []string, sandbox confine.Sandbox) bool {
	if dir == "" || dir == before.From {
		return true
	}
	here, hereErr := git.Open(ctx, dir, env, sandbox)
	there, thereErr := git.Open(ctx, before.From, env, sandbox)
	return thereErr == nil && (hereErr != nil || here.SharesWith(there))
}

// Missing reports whether somebody has removed the worktree at a path.
func Missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// open fails rather than find a repository that merely holds the worktree's place.
func open(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) (*git.Repo, error) {
	repo, err := git.Open(ctx, tree.Path, env, sandbox)
	if err == nil && repo.Root != home.Resolve(tree.Path) {
		err = fmt.Errorf("%s is no longer a worktree", tree.Path)
	}
	return repo, err
}

// Commit commits the uncommitted work, and measures the branch. With an error, it
// still returns the branch if it can.
func Commit(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox, message string) (*drover.Branch, error) {
	repo, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return nil, err
	}
	name, err := repo.Branch(ctx)
	switch {
	case err != nil:
		return nil, err
	case name == "":
		name, err = tree.Branch, errors.New("the agent left the worktree on no branch, as in an unfinished rebase")
	case name == tree.Branch:
		err = repo.CommitAll(ctx, message)
	default:
		// The agent was free to commit there. drover is not: it may be the person's main.
		var dirty bool
		if dirty, err = repo.HasWork(ctx); dirty {
			err = fmt.Errorf("the agent switched to branch %s, and drover commits only on %s", name, tree.Branch)
		}
	}
	head, headErr := repo.Resolve(ctx, "refs/heads/"+name)
	if headErr != nil {
		return nil, errors.Join(err, headErr)
	}
	size, sizeErr := repo.Size(ctx, tree.Base, head)
	return &drover.Branch{
		Name: name, Base: tree.Base, Head: head, Files: size.Files, Insertions: size.Insertions, Deletions: size.Deletions,
	}, errors.Join(err, sizeErr)
}

// InnerRepos lists the repositories that an agent made or cloned in the worktree.
// No commit of it can hold their files.
func InnerRepos(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) ([]string, error) {
	repo, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return nil, err
	}
	return repo.InnerRepos(ctx)
}

// Remove removes a worktree, and its branch if that has no commit of its own. If
// work would be lost, its error says which and nothing is removed.
func Remove(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) error {
	if _, err := os.Lstat(tree.Path); err == nil {
		if err := holdsNoWork(ctx, tree, env, sandbox); err != nil {
			return err
		}
	}
	from, err := git.Open(ctx, tree.From, env, sandbox)
	if err != nil && tree.Repo != "" && Missing(tree.Path) {
		return nil // The clone never came.
	} else if err != nil {
		return err
	}
	if _, err := from.RemoveCheckout(ctx, tree.Path, true); err != nil {
		return err
	}
	if tree.Base != "" {
		_ = from.DeleteBranch(ctx, tree.Branch, tree.Base) // One that has moved, or is in use, stays.
	}
	return nil
}

func holdsNoWork(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) error {
	repo, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return err
	}
	if !repo.Whole() {
		return nil // No agent has been in it.
	}
	branch, branchErr := repo.Branch(ctx)
	dirty, dirtErr := repo.HasWork(ctx)
	switch err := errors.Join(branchErr, dirtErr); {
	case err != nil:
		return err
	case dirty:
		return errors.New("it has uncommitted changes")
	case branch == "":
		return errors.New("it is on no branch, so its commits could be lost")
	case repo.HasSubmodules():
		return errors.New("its submodules may have commits that exist nowhere else")
	}
	return nil
}
