package worktree

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// A Look is a worktree's branch as it stands between turns.
type Look struct {
	Branch drover.Branch
	// Gone is set if the person has deleted the branch. Branch is then as it was last seen.
	Gone bool
	// Notes are sentences on what the person should know.
	Notes []string
}

// Observe measures a branch with the commits that the person has made since last, in their
// repository or in the worktree. The worktree may be missing, and a deleted branch stays deleted.
func Observe(ctx context.Context, tree drover.Worktree, last drover.Branch, env []string, sandbox confine.Sandbox) (Look, error) {
	look := Look{Branch: last}
	if tree.Base == "" { // The branch is yet to be made.
		return look, nil
	}
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return look, err
	}
	synced := git.Synced{Branch: tree.Branch}
	if synced.Head, err = checkout.Source().Tip(ctx, tree.Branch); err == nil && synced.Head != "" && checkout.Whole() {
		if err = checkout.Mend(ctx, tree.Branch); err == nil {
			synced, err = checkout.SyncUnlessDeleted(ctx)
		}
	}
	switch look.Notes = notesOf(synced, tree.Branch); {
	case err != nil:
	case synced.Head == "":
		look.Gone = last.Head != "" || checkout.Whole()
	case synced.Head != last.Head || synced.Branch != last.Name || last.Base == "":
		var branch drover.Branch
		if branch, err = measure(ctx, checkout, tree, synced, last); err == nil {
			look.Branch = branch
		}
	}
	return look, err
}
