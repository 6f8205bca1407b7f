package git

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Share makes sure that the source has a commit of a [Checkout], and moves no ref.
// For any other repository it does nothing.
//
// Two commands do it, so that none that obeys the checkout's config can write the
// source. The second trusts nothing of what the first gave it.
func (r *Repo) Share(ctx context.Context, commit string) error {
	if r.source == nil {
		return nil
	}
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	theirs, err := r.source.listRefs(ctx)
	if err != nil || theirs.pinned[commit] {
		return err
	}
	pack, err := os.CreateTemp("", "drover-pack-")
	if err != nil {
		return diskError("make a temporary file", err)
	}
	defer pack.Close()
	_ = os.Remove(pack.Name()) // Without a name, it goes with the daemon too.

	known := excluding(maps.Values(theirs.refs)) + excluding(maps.Keys(theirs.pinned))
	_, err = r.run(ctx, command{args: []string{"pack-objects", "--quiet", "--revs", "--stdout"}, stdin: commit + "\n" + known, output: pack})
	if err != nil {
		return err
	}
	var header [12]byte // It ends with the number of objects.
	if _, err := pack.ReadAt(header[:], 0); err != nil || binary.BigEndian.Uint32(header[8:]) > 0 {
		_, err = r.source.run(ctx, command{
			args: []string{"index-pack", "--strict", "--stdin"}, access: writesObjects, input: io.NewSectionReader(pack, 0, 1<<62),
		})
		if err != nil {
			return fmt.Errorf("the repository does not take the commit %.12s: %w", commit, err)
		}
	}
	_, err = r.source.run(ctx, command{args: []string{"rev-list", "--quiet", "--objects", "--missing=allow-promisor", "--stdin"}, stdin: commit + "\n" + known})
	if err == nil {
		r.source.noteFound(commit, true)
	}
	if err != nil || !exists(filepath.Join(r.gitDir, lfsObjects)) {
		return err
	}
	return diskError("copy the files of Git LFS", r.withGitDirs(shareLFS))
}

// excluding is input for a walk that leaves out all that some objects lead to.
func excluding(ids iter.Seq[string]) string {
	var lines strings.Builder
	for id := range ids {
		lines.WriteString("^" + id + "\n")
	}
	return lines.String()
}

// reachesBeyond reports whether rev has a commit that none of some refs leads to.
func (r *Repo) reachesBeyond(ctx context.Context, rev string, known refs) (bool, error) {
	out, err := r.run(ctx, command{args: []string{"rev-list", "--max-count=1", "--stdin"}, stdin: rev + "\n" + excluding(maps.Values(known))})
	return out != "", err
}

// Unshared says what would be lost with the checkout, but for its files and its own branch.
func (c *Checkout) Unshared(ctx context.Context) error {
	switch tree := c.view(); {
	case tree == c.Repo && !c.sound():
		return errors.New("its .git is damaged")
	case exists(filepath.Join(tree.gitDir, damagedDir)):
		return fmt.Errorf("its .git/%s is an earlier .git, which may have commits that exist nowhere else", damagedDir)
	case tree != c.Repo: // All refs of a linked work tree are the source's.
		return tree.unsharedSubmodule(ctx)
	}
	if err := c.unsharedSubmodule(ctx); err != nil {
		return err
	}
	if stash, err := c.ask(ctx, "for-each-ref", "refs/stash"); err != nil {
		return err
	} else if stash != "" {
		return errors.New("it has a stash")
	}
	theirs, err := c.source.listRefs(ctx)
	if err != nil {
		return err
	}
	ours, err := c.listRefs(ctx)
	if err != nil {
		return err
	}
	var suspects []string
	for _, name := range slices.Sorted(maps.Keys(ours.refs)) {
		if id := ours.refs[name]; id == c.record.Mirrored[name] || name == heads+c.record.Branch || strings.HasPrefix(name, "refs/remotes/") {
			theirs.refs["checkout:"+name] = id
		} else {
			suspects = append(suspects, name)
		}
	}
	for _, name := range suspects {
		if only, err := c.reachesBeyond(ctx, ours.refs[name], theirs.refs); err != nil {
			return err
		} else if only {
			return fmt.Errorf("its %s has commits that exist nowhere else", strings.NewReplacer(heads, "branch ", "refs/tags/", "tag ").Replace(name))
		}
	}
	return nil
}
