package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
)

// PlanClone is for a repository that is named by its URL. Sessions share one clone of it.
func PlanClone(h home.Home, repo, ref string) Plan {
	return Plan{From: filepath.Join(h.Clones(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(repo)))), Repo: repo, Ref: ref}
}

// Rehome returns a worktree of a clone as another host has it, and the folder in it.
func Rehome(h home.Home, session string, tree drover.Worktree) (*drover.Worktree, string) {
	there, dir := PlanClone(h, tree.Repo, tree.Ref).For(h, session)
	there.Branch, there.Base, there.Push = tree.Branch, tree.Base, tree.Push
	return there, dir
}

// Absent reports whether this host lacks a branch that another may have pushed.
func Absent(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) bool {
	if tree.Repo == "" || !tree.Push || tree.Base == "" || Exists(&tree) {
		return false
	}
	clone, err := git.Open(ctx, tree.From, env, sandbox)
	return err != nil || lacksBranch(ctx, clone, tree.Branch)
}

func lacksBranch(ctx context.Context, repo *git.Repo, name string) bool {
	has, err := repo.HasBranch(ctx, name)
	return !has && err == nil
}

// Fetch makes a branch that is [Absent].
func Fetch(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) error {
	clone, _, err := git.Clone(ctx, tree.From, tree.Repo, tree.Base, env, sandbox)
	if err != nil {
		return err
	}
	pushed, err := pushedHead(ctx, clone, tree)
	if err != nil {
		return err
	}
	return clone.SetBranch(ctx, tree.Branch, cmp.Or(pushed, tree.Base))
}

// pushedHead returns the remote's commit of a worktree's branch, or "" if the remote has no such branch of that work.
func pushedHead(ctx context.Context, clone *git.Repo, tree drover.Worktree) (string, error) {
	theirs, err := clone.Fetch(ctx, git.Origin, "refs/heads/"+tree.Branch)
	if errors.Is(err, git.ErrUnknown) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if ours, err := clone.Contains(ctx, theirs, tree.Base); !ours {
		return "", err
	}
	return theirs, nil
}

// FetchTarget sets a clone's copy of a branch to the remote's. It makes a clone again that was removed.
func FetchTarget(ctx context.Context, tree drover.Worktree, branch string, env []string, sandbox confine.Sandbox) error {
	clone, tip, err := git.Clone(ctx, tree.From, tree.Repo, "refs/heads/"+branch, env, sandbox)
	if err != nil {
		return err
	}
	return clone.CopyBranch(ctx, branch, tip)
}

// PushLater is [Push] for a head that no message made.
func PushLater(ctx context.Context, tree drover.Worktree, head string, env []string, sandbox confine.Sandbox) error {
	clone, err := git.Open(ctx, tree.From, env, sandbox)
	if err != nil {
		return err
	}
	if held, err := clone.HeldIn(ctx, head, tree.Base); err != nil {
		return err
	} else if len(held) > 0 {
		return fmt.Errorf("its commits hold %s; take that out of them", words.LeftOut(held))
	}
	return clone.Push(ctx, git.Origin, head, tree.Branch)
}

// unusedName numbers a branch's name if the clone or its remote has other work under it, as a pruned session leaves.
func unusedName(ctx context.Context, clone *git.Repo, name, base string) string {
	taken := func(name string) bool {
		if own, _ := clone.Tip(ctx, name); own != "" && own != base {
			return true
		}
		theirs, err := clone.Resolve(ctx, "refs/remotes/"+git.Origin+"/"+name)
		if err != nil {
			return false
		}
		buildsOn, _ := clone.Contains(ctx, base, theirs)
		return !buildsOn
	}
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprint(name, "-", n)
	}
	return free
}
