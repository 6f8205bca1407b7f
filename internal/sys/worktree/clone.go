package worktree

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/drover-sh/drover"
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
