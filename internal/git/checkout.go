package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// CheckoutOptions say how a new checkout is made.
type CheckoutOptions struct {
	// Branch is checked out, and first created at the commit if it does not
	// exist. Without it HEAD is detached.
	Branch string
	// Sealed is for a commit that is not trusted. The files that configure coding
	// agents are left out, symbolic links become plain files, and no filter runs.
	Sealed bool
}

// Checkout makes sure that a linked work tree is at path. One that is there and
// whole is left as it is, whatever its commit and options were.
func (r *Repo) Checkout(ctx context.Context, path, commit string, options CheckoutOptions) error {
	unlock, err := r.lockCheckouts(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	site, err := r.survey(path)
	if err != nil || site.whole {
		return err
	}
	if commit, err = r.Resolve(ctx, commit); err != nil {
		return err
	}
	if err := site.clear(); err != nil {
		return err
	}

	target := []string{"--detach", "--", site.path, commit}
	if options.Branch != "" {
		if _, err := r.ensureBranch(ctx, options.Branch, commit); err != nil {
			return err
		}
		target = []string{"--", site.path, options.Branch}
	}
	if err := os.MkdirAll(site.path, 0o777); err != nil {
		return err
	}
	_, err = r.run(ctx, command{
		access: writesGitDir, write: []string{site.path},
		args:   append([]string{"worktree", "add", "--quiet", "--no-checkout"}, target...),
		config: []string{notSparse},
	})
	if said(err, "already checked out", "already used by worktree") {
		return errorf(ErrRefused, "the branch %q is in use (%s); switch that work tree to another", options.Branch, wordsOf(err))
	} else if err != nil {
		return err
	}
	tree, err := r.at(ctx, site.path)
	if err != nil {
		return err
	}
	return tree.fill(ctx, options.Sealed)
}

// notSparse keeps a person's sparse patterns from thinning a new checkout.
const notSparse = "core.sparseCheckout=false"

// fill writes the files of a new work tree. The index comes last, since it marks the tree as whole.
func (r *Repo) fill(ctx context.Context, sealed bool) error {
	index := r.useIndex(filepath.Join(r.gitDir, "index.draft"), writesFiles, notSparse)
	if sealed {
		r.fillSealed(ctx, index)
	} else {
		index.run(ctx, "read-tree", "--reset", "-u", "HEAD")
	}
	if index.err != nil {
		return index.err
	}
	if err := os.Rename(index.path, filepath.Join(r.gitDir, "index")); err != nil {
		return fmt.Errorf("cannot finish the checkout: %w; put that right and try again", err)
	}
	return nil
}

// RemoveCheckout removes the linked work tree at path, but not its branch, and
// reports whether it is gone. Without discard, one with uncommitted work stays.
func (r *Repo) RemoveCheckout(ctx context.Context, path string, discard bool) (removed bool, err error) {
	unlock, err := r.lockCheckouts(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	site, err := r.survey(path)
	if err != nil {
		return false, err
	}
	if site.path == r.Root {
		return false, fmt.Errorf("%q is the work tree in use; remove it from another", path)
	}
	if site.whole && !discard {
		tree, err := r.at(ctx, site.path)
		if err != nil {
			return false, err
		}
		if dirt, err := tree.dirt(ctx, "--ignore-submodules=none"); err != nil || dirt != (Dirt{}) {
			return false, err
		}
	}
	err = site.clear()
	return err == nil, err
}

// ResetCheckout discards what is uncommitted in the linked work tree at path, but
// for ignored files.
func (r *Repo) ResetCheckout(ctx context.Context, path string) error {
	site, err := r.survey(path)
	if err != nil || !site.whole {
		return err
	}
	tree, err := r.at(ctx, site.path)
	if err != nil {
		return err
	}
	_, resetErr := tree.run(ctx, command{args: []string{"reset", "--quiet", "--hard"}, access: writesFiles, config: []string{notSparse}})
	cleanErr := tree.change(ctx, writesFiles, "clean", "--quiet", "-ffd")
	return errors.Join(resetErr, cleanErr)
}

// checkoutLocks has a channel of one for each repository, because git trips over
// a work tree that another git is still registering.
var checkoutLocks sync.Map

func (r *Repo) lockCheckouts(ctx context.Context) (unlock func(), err error) {
	held, _ := checkoutLocks.LoadOrStore(r.commonDir, make(chan struct{}, 1))
	lock := held.(chan struct{})
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
