package worktree

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/confine"
)

// Exists reports whether a worktree may still be on the disk.
func Exists(tree *drover.Worktree) bool {
	return tree != nil && !tree.Removed && !Missing(tree.Path)
}

// Check says which work would keep [Remove] from removing a worktree, and changes nothing.
func Check(ctx context.Context, tree *drover.Worktree, env []string, sandbox confine.Sandbox) error {
	if !Exists(tree) {
		return nil
	}
	return holdsNoWork(ctx, *tree, env, sandbox)
}
