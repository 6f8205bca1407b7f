package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// Synced says where the commits of a [Checkout] are in its source.
type Synced struct {
	// Branch is the checkout's own, unless the commits had to be set aside. Head is its commit.
	Branch, Head string
	// Apart says why the checkout's own branch could not take them, if it could not.
	Apart string
	// Notes are sentences on what else the person should know.
	Notes []string
}

func (s *Synced) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Sync makes the checkout's branch the same on both sides, and refreshes its copies of
// the source's other refs and of its settings. It drops no commit that only one side
// has seen: what cannot be merged or moved is set aside on a new branch of the source.
func (c *Checkout) Sync(ctx context.Context) (synced Synced, err error) {
	err = c.update(ctx, func() error { return c.sync(ctx, &synced, true) })
	return synced, err
}

// SyncUnlessDeleted is Sync, but does nothing and returns no head if the source has lost the branch.
func (c *Checkout) SyncUnlessDeleted(ctx context.Context) (synced Synced, err error) {
	err = c.update(ctx, func() error { return c.sync(ctx, &synced, false) })
	return synced, err
}

func (c *Checkout) sync(ctx context.Context, synced *Synced, restore bool) error {
	theirs, err := c.source.listRefs(ctx)
	if err != nil || !restore && theirs.refs[heads+c.record.Branch] == "" {
		return err
	}
	ours, err := c.listRefs(ctx)
	if err != nil {
		return err
	}
	if err := c.pin(ctx, theirs); err != nil {
		return err
	}
	// The settings come first, since they say where a shallow history ends.
	settings, stale := c.source.listSettings(ctx)
	if stale == nil {
		stale = c.copySettings(ctx, settings)
	}
	if own := heads + c.record.Branch; c.record.Branch != "" {
		if err := c.syncBranch(ctx, synced, theirs.refs[own], ours.refs[own]); err != nil {
			return err
		}
	}
	if synced.Branch != c.record.Branch || len(synced.Notes) > 0 { // There may be a new branch to see.
		if theirs, err = c.source.listRefs(ctx); err != nil {
			return err
		}
	}
	if stale = errors.Join(stale, c.pin(ctx, theirs), c.mirror(ctx, theirs, ours)); stale != nil && ctx.Err() == nil {
		synced.note("The worktree's copies of your branches and settings may be out of date: %v.", stale)
	}
	return ctx.Err()
}

// syncBranch takes the branch's tip on each side, which is "" if it was deleted there.
func (c *Checkout) syncBranch(ctx context.Context, synced *Synced, theirs, ours string) (err error) {
	rec := &c.record
	if ours == "" {
		if ours, err = c.ensureBranch(ctx, rec.Branch, rec.Synced); err != nil {
			return err
		}
	}
	if ours != rec.Synced && ours != theirs {
		if err := c.share(ctx, ours); err != nil {
			return err
		}
	}
	if theirs == "" {
		if theirs, err = c.source.ensureBranch(ctx, rec.Branch, ours); err != nil {
			return err
		}
	}
	if theirs != rec.Synced && theirs != ours {
		rec.Theirs = theirs
	}

	head, err := c.join(ctx, synced, theirs, ours)
	if err != nil {
		return err
	}
	if head != ours {
		switch err := c.advance(ctx, rec.Branch, ours, head); {
		case errors.Is(err, ErrRefused):
			synced.note("The worktree does not have the latest commits of %s yet: %v.", rec.Branch, err)
		case err != nil:
			return err
		default:
			ours, rec.Synced = head, theirs
			if err := c.save(); err != nil {
				return err
			}
		}
	}
	if synced.Apart != "" {
		return c.save()
	}
	if head != theirs {
		if err := c.deliver(ctx, synced, theirs, head); errors.Is(err, ErrRefused) || errors.Is(err, ErrMoved) {
			return c.wait(ctx, synced, head, err)
		} else if err != nil {
			return err
		}
	}
	synced.Branch, synced.Head, rec.Synced = rec.Branch, head, ours
	c.endWait(ctx, head)
	return c.save()
}

// share is Share for a commit that the checkout goes on from, and so may come to borrow.
func (c *Checkout) share(ctx context.Context, commit string) error {
	if err := c.Share(ctx, commit); err != nil {
		return err
	}
	return c.pin(ctx, refList{}, commit)
}

// join returns the commit that both sides should have. If their changes conflict,
// that is the source's, and the checkout's commits are set aside.
func (c *Checkout) join(ctx context.Context, synced *Synced, theirs, ours string) (head string, err error) {
	base := c.record.Synced
	if theirs != ours && base != theirs && base != ours {
		// One side may have taken in the other's commits by itself.
		if parted, err := c.source.MergeBase(ctx, theirs, ours); err == nil {
			if later, _ := c.source.descends(ctx, parted, base); later {
				base = parted
			}
		}
	}
	switch {
	case theirs == ours, base == theirs:
		return ours, nil
	case base == ours:
		return theirs, nil
	}
	switch head, err = c.mergeApart(ctx, base, theirs, ours, "Merge the worktree's commits into "+c.record.Branch); {
	case errors.Is(err, ErrRefused):
		synced.Apart = fmt.Sprintf("they conflict with commits that %s got meanwhile", c.record.Branch)
		return theirs, c.setAside(ctx, synced, ours)
	case err != nil:
		return "", err
	}
	synced.note("Branch %s changed meanwhile, so drover merged the two in %.12s, which no check has seen.", c.record.Branch, head)
	return head, c.share(ctx, head)
}

// deliver moves the source's branch. It follows an amend or a rebase too, but not
// under a person who has the branch checked out.
func (c *Checkout) deliver(ctx context.Context, synced *Synced, from, to string) error {
	rec := &c.record
	if forward, err := c.source.descends(ctx, to, from); err != nil {
		return err
	} else if forward {
		return c.source.advance(ctx, rec.Branch, from, to)
	}
	if tree, err := c.source.holder(ctx, rec.Branch); err != nil {
		return err
	} else if tree != nil {
		return errorf(ErrRefused, "the agent rewrote the branch, and it is checked out in %q; switch that to another", tree.Root)
	}
	if kept, err := c.source.descends(ctx, to, cmp.Or(rec.Theirs, to)); err != nil {
		return err
	} else if !kept {
		var before Synced
		if err := c.setAside(ctx, &before, from); err != nil {
			return err
		}
		synced.note("The agent rewrote commits that it had not made; branch %s has them as they were.", before.Branch)
		rec.Theirs = ""
	}
	return c.source.updateRef(ctx, rec.Branch, heads+rec.Branch, to, from)
}

func (c *Checkout) asideName(commit string) string {
	return fmt.Sprintf("%s-%.7s", c.record.Branch, commit)
}

// setAside puts a commit that the source has on a branch that is named after it.
func (c *Checkout) setAside(ctx context.Context, synced *Synced, commit string) error {
	synced.Branch, synced.Head = c.asideName(commit), commit
	return c.source.SetBranch(ctx, synced.Branch, commit)
}

// wait sets a commit aside until a later sync can move the source's branch.
func (c *Checkout) wait(ctx context.Context, synced *Synced, commit string, cause error) error {
	if err := c.setAside(ctx, synced, commit); err != nil {
		return err
	}
	if commit != c.record.Waiting {
		c.endWait(ctx, commit)
	}
	synced.Apart, c.record.Waiting = cause.Error(), commit
	return c.save()
}

// endWait deletes the branch of a commit that waited, once a branch at head has it too.
func (c *Checkout) endWait(ctx context.Context, head string) {
	if waiting := c.record.Waiting; waiting != "" {
		if has, _ := c.source.descends(ctx, head, waiting); has {
			_ = c.source.DeleteBranch(ctx, c.asideName(waiting), waiting) // One that has moved, or is in use, stays.
		}
		c.record.Waiting = ""
	}
}

// SyncHead is Sync for an agent that may have left its branch. Commits that it made
// elsewhere go on that branch if they build on it, and are otherwise set aside.
func (c *Checkout) SyncHead(ctx context.Context) (synced Synced, err error) {
	err = c.update(ctx, func() error {
		stray, err := c.gatherHead(ctx)
		if err == nil {
			err = c.sync(ctx, &synced, true)
		}
		if err != nil || stray == "" {
			return err
		}
		if err := c.share(ctx, stray); err != nil {
			return err
		}
		if synced.Apart != "" {
			synced.note("Other commits are on branch %s.", synced.Branch)
		}
		synced.note("The agent worked on a branch that does not build on %s, so its commits are on branch %s.", c.record.Branch, c.asideName(stray))
		return c.setAside(ctx, &synced, stray)
	})
	return synced, err
}

// gatherHead returns HEAD if it has commits of the agent's that its own branch cannot take.
func (c *Checkout) gatherHead(ctx context.Context) (stray string, err error) {
	own := c.record.Branch
	if current, err := c.Branch(ctx); err != nil || current == own {
		return "", err
	}
	head, err := c.Resolve(ctx, "HEAD")
	if errors.Is(err, ErrUnknown) { // The branch has no commit yet.
		return "", nil
	} else if err != nil {
		return "", err
	}
	tip, err := c.ensureBranch(ctx, own, c.record.Synced)
	if err != nil {
		return "", err
	}
	known := refs{own: tip}
	for name, id := range c.record.Mirrored {
		if !strings.HasPrefix(name, heads+own+"-") { // What was set aside is still the agent's.
			known[name] = id
		}
	}
	if made, err := c.reachesBeyond(ctx, head, known); err != nil || !made {
		return "", err
	}
	if builds, err := c.descends(ctx, head, tip); err != nil || !builds {
		return head, err
	}
	if err := c.advance(ctx, own, tip, head); !errors.Is(err, ErrRefused) {
		return "", err
	}
	return head, nil
}

// Leave is the last Sync. It does not bring back a branch that the person has
// deleted, if the source has its commits elsewhere. It fails the first time that it
// sets commits aside, so that the person hears where they are.
func (c *Checkout) Leave(ctx context.Context) error {
	theirs, err := c.source.listRefs(ctx)
	if err != nil {
		return err
	}
	ours, err := c.tip(ctx, c.record.Branch)
	if err != nil {
		return err
	}
	if only, err := c.reachesBeyond(ctx, cmp.Or(ours, c.record.Synced), theirs.refs); err != nil || !only {
		return err
	}
	synced, err := c.Sync(ctx)
	if err == nil && synced.Apart != "" {
		err = fmt.Errorf("its commits are on branch %s, and not on %s: %s", synced.Branch, c.record.Branch, synced.Apart)
	}
	return err
}
