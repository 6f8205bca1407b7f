package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/git"
)

// A Setup makes sure that a session's worktree is there and ready.
type Setup struct {
	Preparer
	Tree drover.Worktree
	// Bases are the commits of the work before it, if it comes after several.
	Bases []string
	// Dir is the session's folder in it.
	Dir string
	// Last is the commit at which the last message left the branch, if one has.
	Last string
	// Based must store the base and the branch of a worktree that had no base, since the branch is made next.
	Based func(commit, branch string)
}

// Run brings a worktree that is ready up to date with the person's repository.
func (s Setup) Run(ctx context.Context) error {
	var notes []string
	checkout, err := open(ctx, s.Tree, s.Env, s.Sandbox)
	if err != nil || !checkout.Whole() {
		checkout, err = s.make(ctx)
	} else if _, err = s.start(ctx, checkout.Source()); err == nil {
		notes, err = catchUp(ctx, checkout, s.Tree.Branch)
	}
	for _, note := range notes {
		s.Note(note)
	}
	if err == nil && !checkout.Prepared() { // A folder that git does not track is not in a checkout.
		err = os.MkdirAll(s.Dir, 0o777)
	}
	if err != nil {
		return err
	}
	return s.Prepare(ctx, checkout)
}

func (s *Setup) make(ctx context.Context) (*git.Checkout, error) {
	from, base, err := s.source(ctx)
	if err == nil && s.Tree.Base == "" && len(s.Bases) > 0 {
		if base, err = from.MergeAll(ctx, s.Bases, "Merge the work that "+s.Session+" comes after"); err != nil {
			err = fmt.Errorf("the work that it comes after cannot be merged (%w); send it after one of them, and ask the agent to merge the others", err)
		}
	}
	if err != nil {
		return nil, err
	}
	planned := s.Tree
	if planned.Base == "" {
		if s.Tree.Branch, err = from.FreeName(ctx, s.Tree.Branch); err != nil {
			return nil, err
		}
		s.Tree.Base = base
	}
	if planned.Repo != "" && s.Last == "" && (planned.Base == "" || lacksBranch(ctx, from, planned.Branch)) {
		s.Tree.Branch = unusedName(ctx, from, s.Tree.Branch, s.Tree.Base)
	}
	if s.Tree != planned {
		s.Based(s.Tree.Base, s.Tree.Branch)
	}
	checkout, err := from.CheckoutAt(s.Tree.Path)
	if err != nil {
		return nil, err
	}
	start, err := s.start(ctx, checkout.Source())
	if err != nil {
		return nil, err
	}
	return checkout, checkout.Make(ctx, start, git.CheckoutOptions{Branch: s.Tree.Branch})
}

// start returns where the branch is to be made if it is missing, and tells of one that was deleted.
func (s Setup) start(ctx context.Context, source *git.Repo) (commit string, err error) {
	if s.Last == "" {
		return s.Tree.Base, nil
	} else if has, err := source.HasBranch(ctx, s.Tree.Branch); err != nil || has {
		return s.Tree.Base, err
	}
	commit, err = source.Resolve(ctx, s.Last)
	if s.Tree.Repo != "" && s.Tree.Push { // The last message may have run on another host.
		pushed, err := pushedHead(ctx, source, s.Tree)
		if err != nil {
			return "", err
		}
		switch {
		case pushed == "":
		case commit == "":
			s.Note(fmt.Sprintf("Commit %.12s was lost with its host, so branch %s starts again as it was last pushed.", s.Last, s.Tree.Branch))
			return pushed, nil
		default:
			if has, _ := source.Contains(ctx, pushed, commit); has {
				return pushed, nil
			}
		}
	}
	if errors.Is(err, git.ErrUnknown) {
		s.Note(fmt.Sprintf("Branch %s was deleted and its commit %.12s is gone, so it starts again without the work of earlier messages.", s.Tree.Branch, s.Last))
		return s.Tree.Base, nil
	} else if err == nil {
		s.Note(fmt.Sprintf("Branch %s was deleted, so it is made again as the last message left it (%.12s), "+
			"without any later commit of yours or of a review's.", s.Tree.Branch, commit))
	}
	return commit, err
}

// source returns the repository that the worktree is of, and where a new one would start.
func (s Setup) source(ctx context.Context) (from *git.Repo, base string, err error) {
	if s.Tree.Repo != "" {
		return git.Clone(ctx, s.Tree.From, s.Tree.Repo, cmp.Or(s.Tree.Base, s.Tree.Ref, "HEAD"), s.Env, s.Sandbox)
	}
	if from, err = git.Open(ctx, s.Tree.From, s.Env, s.Sandbox); err == nil && s.Tree.Base == "" {
		base, err = from.Resolve(ctx, "HEAD")
		if dirt, _ := from.Dirt(ctx); dirt != (git.Dirt{}) {
			s.Note(fmt.Sprintf("The worktree starts from HEAD, without what is uncommitted in %s.", from.Root))
		}
	}
	return from, base, err
}
