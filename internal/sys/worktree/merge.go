package worktree

import (
	"context"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// BeginMerge begins the merge of a commit in a worktree that is ready, for its agent to resolve and for
// [Commit] to conclude. Its arguments are as for [git.Checkout.BeginMerge]. It returns sentences for the person.
func BeginMerge(ctx context.Context, tree drover.Worktree, span git.Span, own bool, env []string, sandbox confine.Sandbox) (notes []string, err error) {
	checkout, err := open(ctx, tree, env, sandbox)
	if err == nil {
		err = checkout.BeginMerge(ctx, span.From, span.To, own)
	}
	if err != nil {
		return nil, fmt.Errorf("the merge of %.12s could not be begun: %w", span.To, err)
	}
	return checkout.FillSubmodules(ctx), nil
}

// Move takes a worktree's branch from one commit to another between turns, as for [git.Checkout.MoveBranch].
func Move(ctx context.Context, tree drover.Worktree, span git.Span, merged string, env []string, sandbox confine.Sandbox) error {
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return err
	}
	return checkout.MoveBranch(ctx, tree.Branch, span, merged)
}

// Content returns the tree that a commit of a worktree would have now. It returns "" if that cannot
// be told, or if the commit would lack a file that a check may use and that no set-up makes.
func Content(ctx context.Context, tree drover.Worktree, env []string, sandbox confine.Sandbox) string {
	checkout, err := open(ctx, tree, env, sandbox)
	if err != nil {
		return ""
	}
	content, leftOut, err := checkout.WorkTree(ctx)
	if err != nil || len(words.OffBranch(leftOut)) > 0 {
		return ""
	}
	return content
}
