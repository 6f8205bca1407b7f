// Package worktree makes, commits, pushes and removes the worktree of a session. Every
// operation is safe to repeat, also after it was killed halfway.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
)

const branchPrefix = "drover/"

// A Plan is a worktree that a session is yet to get.
type Plan struct {
	// From is the person's folder, and Base its commit.
	From, Base string
	// Onto is the branch on which the work is to land. Its Upstream has Behind commits that Base lacks.
	Onto, Upstream string
	Behind         int
	// Repo is set if From is to be a clone. Without a Ref, the work before it gives the base.
	Repo, Ref string
	// LeavesWork is set if From has uncommitted changes, which stay behind.
	LeavesWork bool
	// Lacks names what From has that no set-up brings along, such as .env.
	Lacks  []string
	inside string
	branch string // if it cannot have the usual name
}

// NewPlan looks at the folder that a session is opened from, and changes no file or ref.
// The worktree starts from base, or else from HEAD.
func NewPlan(ctx context.Context, h home.Home, session, from, base string, env []string, sandbox confine.Sandbox) (Plan, error) {
	repo, err := git.Open(ctx, from, env, sandbox)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{From: from}
	if plan.inside, err = filepath.Rel(repo.Root, from); err != nil || !filepath.IsLocal(plan.inside) {
		plan.inside = "."
	}
	if plan.branch, err = repo.FreeName(ctx, branchPrefix+session); err != nil {
		return plan, err
	}
	tree, _ := plan.For(h, session)
	if taken, err := repo.Source().HasBranch(ctx, tree.Branch); err != nil {
		return plan, err
	} else if taken || !Missing(tree.Path) {
		return plan, fmt.Errorf("the branch %s or the folder %s exists already; give the session another name", tree.Branch, tree.Path)
	}
	if plan.Base, err = repo.Resolve(ctx, cmp.Or(base, "HEAD")); err != nil {
		return plan, err
	}
	if plan.Onto = repo.Target(ctx, base); plan.Onto != "" {
		plan.Upstream, plan.Behind = repo.Behind(ctx, plan.Onto, plan.Base)
	}
	plan.Lacks = lacking(ctx, repo, plan.inside, sandbox.Config())
	plan.LeavesWork, err = repo.HasChanges(ctx)
	if source := repo.Source(); err == nil && source != repo { // It is another worktree, which may go first.
		plan.From, err = source.Root, repo.Share(ctx, plan.Base)
	}
	return plan, err
}

// For returns a session's worktree, and the folder in it that stands for From.
func (p Plan) For(h home.Home, session string) (tree *drover.Worktree, dir string) {
	tree = &drover.Worktree{Path: filepath.Join(h.Worktrees(), session), Branch: cmp.Or(p.branch, branchPrefix+session), From: p.From, Base: p.Base, Onto: p.Onto, Repo: p.Repo, Ref: p.Ref}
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

func open(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) (*git.Checkout, error) {
	return git.OpenCheckout(ctx, tree.Path, tree.From, env, sandbox)
}
