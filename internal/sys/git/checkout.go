package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/drover-sh/drover/internal/sys/confine"
)

// A Checkout is a work tree that drover makes for an agent. Its .git is a repository
// of its own that borrows the objects of another, its source. So the agent can be
// let write all of it, and nothing of the source.
//
// It need not be on the disk yet. A value is for one goroutine, and changes that
// are made through several take turns.
type Checkout struct {
	*Repo
	record record
}

// CheckoutOptions say how a new checkout is made.
type CheckoutOptions struct {
	// Branch is checked out, and first created in the source if it is not there.
	// Without it HEAD is detached.
	Branch string
	// Sealed is for a commit that is not trusted. The files that configure coding
	// agents are left out, symbolic links become plain files, and no filter runs.
	Sealed bool
}

// OpenCheckout is [Repo.CheckoutAt] for the repository that from is in. A checkout
// that has been made no longer depends on that folder, and opens without running git.
func OpenCheckout(ctx context.Context, path, from string, env []string, sandbox confine.Sandbox) (*Checkout, error) {
	r, err := findGit("/", env, sandbox)
	if err != nil {
		return nil, err
	}
	if c, err := r.recorded(locate("", path)); c != nil || err != nil {
		return c, err
	}
	if r, err = Open(ctx, from, env, sandbox); err != nil {
		return nil, err
	}
	return r.CheckoutAt(path)
}

// CheckoutAt returns the checkout of this repository that is at path, or is to be
// made there. It fails if anything else is there.
func (r *Repo) CheckoutAt(path string) (*Checkout, error) {
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("the checkout's path %q is relative; give an absolute one", path)
	}
	if err := r.Source().checkPlaces(); err != nil {
		return nil, err
	}
	c := r.Source().lendTo(locate("", path))
	return c, c.load()
}

// recorded returns the checkout at a real path, or nil if drover has no record of one.
func (r *Repo) recorded(path string) (*Checkout, error) {
	rec, found, err := readRecord(recordFile(r.sandbox.Home(), path))
	if !found || isVacant(path) {
		return nil, err
	}
	source, common := r.in(rec.Source), rec.Source.CommonDir
	if source.checkPlaces() != nil && filepath.Base(common) == ".git" { // A linked work tree can go while its repository stays.
		source = r.in(location{filepath.Dir(common), common, common})
	}
	if !exists(source.Root) || !exists(filepath.Join(common, "objects")) {
		return nil, fmt.Errorf("%q needs the repository %q, which is gone; put that back where it was", path, rec.Source.Root)
	}
	c := source.lendTo(path)
	c.record = rec
	return c, nil
}

// in returns the work tree at a location that drover knows, so that git need not look for it.
func (r *Repo) in(at location) *Repo {
	there := *r
	there.Root, there.gitDir, there.commonDir, there.located = at.Root, at.GitDir, at.CommonDir, true
	there.source, there.notes, there.commits = nil, nil, &sync.Map{}
	// Only a clone lies in drover's state, and no agent can write that.
	there.readable = []string{at.Root}
	return &there
}

func (r *Repo) lendTo(path string) *Checkout {
	gitDir := filepath.Join(path, ".git")
	c := &Checkout{Repo: r.in(location{path, gitDir, gitDir})}
	c.source, c.notes, c.readable = r, &c.record, append(c.readable, r.Root)
	return c
}

// Source returns the repository that a [Checkout] borrows from, and any other itself.
func (r *Repo) Source() *Repo { return cmp.Or(r.source, r) }

func (c *Checkout) load() (err error) {
	var found bool
	if c.record, found, err = readRecord(c.recordFile()); err != nil {
		return err
	}
	// The path may have been another repository's, until somebody removed the folder.
	if found = found && c.record.Source.CommonDir == c.source.commonDir; !found {
		c.record = c.source.linkedRecord(c.Root)
		c.record.Source = location{c.source.Root, c.source.gitDir, c.source.commonDir}
	}
	if !found && c.record.Linked == "" && !isVacant(c.Root) {
		return fmt.Errorf("%q is not a checkout of this repository; move it out of the way", c.Root)
	}
	return nil
}

// UseEnv gives git another environment in the checkout, where it runs what an agent
// has configured. The source keeps its own.
func (c *Checkout) UseEnv(env []string) { c.env = environment(env) }

// Whole reports whether the checkout was finished, and has not been removed.
func (c *Checkout) Whole() bool { return c.record.Whole && !isVacant(c.Root) }

// Make makes sure that the checkout is there. One that is whole keeps its files,
// whatever its commit and options were.
func (c *Checkout) Make(ctx context.Context, commit string, options CheckoutOptions) error {
	return c.update(ctx, func() (err error) {
		if c.Whole() {
			return c.mend(ctx, options.Branch)
		}
		if commit, err = c.source.Resolve(ctx, commit); err != nil {
			return err
		}
		if options.Branch != "" {
			if commit, err = c.source.ensureBranch(ctx, options.Branch, commit); err != nil {
				return err
			}
		}
		if err := c.clear(); err != nil {
			return err
		}
		c.record = record{Source: c.record.Source, Branch: options.Branch, Sealed: options.Sealed, Synced: commit, Pins: c.record.Pins, Merged: c.record.Merged}
		if err := c.makeGitDir(ctx, nil); err != nil {
			return err
		}
		if err := c.fill(ctx, commit, options.Sealed); err != nil {
			return err
		}
		c.record.Whole = true
		return c.save()
	})
}

// notSparse keeps a person's sparse patterns from thinning a new checkout.
const notSparse = "core.sparseCheckout=false"

func (c *Checkout) fill(ctx context.Context, commit string, sealed bool) error {
	if err := c.fetchMissing(ctx, commit); err != nil {
		return err
	}
	index := c.useIndex(filepath.Join(c.gitDir, "index"), writesFiles, notSparse, "checkout.workers=0") // That is one for each core.
	if sealed {
		c.fillSealed(ctx, index)
	} else {
		c.fetchLFS(ctx, commit)
		index.run(ctx, "read-tree", "--reset", "-u", "HEAD")
	}
	return index.err
}

// Reset discards what is uncommitted, but for ignored files.
func (c *Checkout) Reset(ctx context.Context) error {
	_, err := c.run(ctx, command{args: []string{"reset", "--quiet", "--hard"}, access: writesFiles, config: []string{notSparse}})
	return errors.Join(err, c.change(ctx, writesFiles, "clean", "--quiet", "-ffd"))
}

// Remove removes the checkout with all that is in it, and lets the source forget
// what it borrowed. The source's branch stays.
func (c *Checkout) Remove(ctx context.Context) error {
	return c.update(ctx, func() error {
		if !exists(c.recordFile()) && c.record.Linked == "" {
			return diskError("remove the checkout", os.RemoveAll(c.Root)) // It was never made, and is at most an empty folder.
		}
		if err := c.clear(); err != nil {
			return err
		}
		if err := c.unpin(ctx); err != nil {
			return err
		}
		return diskError("remove the checkout's record", os.Remove(c.recordFile()))
	})
}

// clear removes the files. The record says so first, so that what an interruption
// leaves is known as remains.
func (c *Checkout) clear() error {
	c.record.Whole = false
	if err := c.save(); err != nil {
		return err
	}
	err := errors.Join(removeAll(c.Root), removeAll(c.draftDir()))
	if err == nil {
		err = c.removeLinked()
	}
	return diskError("remove the checkout", err)
}
