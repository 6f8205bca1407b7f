package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An earlier drover made each checkout a linked work tree of its source, and kept
// its own notes in git's folder for that tree. This file converts those.
const (
	furnitureFile = "drover-furniture"
	leftoversFile = "drover-leftovers"
)

// linkedGitDirs returns git's folders for all linked work trees.
func (r *Repo) linkedGitDirs() (dirs []string) {
	parent := filepath.Join(r.commonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // It is missing until there is a first one.
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(parent, entry.Name()))
	}
	return dirs
}

// linkedRecord describes the linked work tree at path, or its remains. It reads the
// disk, since git's own commands fail on a half-made tree.
func (r *Repo) linkedRecord(path string) (rec record) {
	dirs := r.linkedGitDirs()
	i := slices.IndexFunc(dirs, func(dir string) bool { return isRealDir(dir) && namesTree(dir, path) })
	if i < 0 || exists(filepath.Join(path, ".git", "HEAD")) {
		return rec
	}
	// The index was written last, and removed first.
	rec.Linked, rec.Whole = dirs[i], exists(filepath.Join(dirs[i], "index"))
	if dir, err := os.OpenRoot(rec.Linked); err == nil {
		defer dir.Close()
		rec.SetupFiles, err = dir.ReadFile(furnitureFile)
		if rec.Prepared = err == nil; !rec.Prepared {
			rec.SetupFiles, _ = dir.ReadFile(leftoversFile) // Only a set-up that failed left one.
		}
	}
	return rec
}

// view returns the checkout as git sees it now, which is as a linked work tree until it is converted.
func (c *Checkout) view() *Repo {
	if c.record.Linked == "" || c.sound() {
		return c.Repo
	}
	tree := c.in(location{c.Root, c.record.Linked, c.source.commonDir})
	tree.readable, tree.notes = c.readable, c.notes
	return tree
}

// convert keeps the files, the index and any unfinished operation. Until the new
// .git is in its place, nothing that the linked tree needs is changed.
func (c *Checkout) convert(ctx context.Context, branch string) error {
	if linked := c.view(); linked != c.Repo {
		head, err := linked.Resolve(ctx, "HEAD")
		if err != nil {
			return err
		}
		current, err := linked.Branch(ctx)
		if err != nil {
			return err
		}
		if c.record.Branch, c.record.Synced = branch, head; branch != "" {
			if c.record.Synced, err = c.source.ensureBranch(ctx, branch, head); err != nil {
				return err
			}
		}
		if current != "" {
			head = "ref: " + heads + current
		}
		if err := c.makeGitDir(ctx, func(draft string) error { return c.carryOver(ctx, linked, draft, head) }); err != nil {
			return err
		}
	}
	if err := c.removeLinked(); err != nil {
		return diskError("convert the worktree", err)
	}
	return c.save()
}

// removeLinked has the source forget the linked tree. Its name for the tree goes last.
func (c *Checkout) removeLinked() (err error) {
	dir := c.record.Linked
	if dir != "" && isRealDir(dir) && namesTree(dir, c.Root) { // By now the name may be another tree's.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Name() != "gitdir" {
				err = errors.Join(err, removeAll(filepath.Join(dir, entry.Name())))
			}
		}
		if err == nil {
			err = removeAll(dir)
		}
		_ = os.Remove(filepath.Dir(dir)) // It stays if there are other work trees.
	}
	if err == nil {
		c.record.Linked = ""
	}
	return err
}

// carryOver copies what was the linked tree's own into the draft of its .git.
func (c *Checkout) carryOver(ctx context.Context, linked *Repo, draft, head string) error {
	ids, err := copyLinked(linked.gitDir, draft)
	if err == nil {
		err = os.WriteFile(filepath.Join(draft, "HEAD"), []byte(head+"\n"), 0o666)
	}
	if err != nil {
		return diskError("convert the worktree", err)
	}
	// The source would collect the objects that only the index or an operation leads to.
	found, err := linked.run(ctx, command{args: []string{"cat-file", "--batch-check=%(objectname)"}, stdin: strings.Join(append(ids, "HEAD"), "\n") + "\n"})
	if err != nil {
		return err
	}
	staged, err := linked.ask(ctx, "rev-list", "--objects", "--no-object-names", "--single-worktree", "--indexed-objects", "--missing=allow-any")
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(strings.Split(found+staged, "\n"), func(line string) bool { return !isObjectID(line) })
	_, err = c.lendDraft(draft).run(ctx, command{
		args: []string{"pack-objects", "--quiet", "--revs", "--missing=allow-any", filepath.Join(draft, "objects", "pack", "pack")}, write: []string{draft},
		env:   []string{"GIT_SHALLOW_FILE=" + filepath.Join(c.source.commonDir, "shallow")},
		stdin: strings.Join(ids, "\n") + "\n" + excluding(slices.Values(c.record.Pins)),
	})
	if err != nil {
		return err
	}
	return c.relinkSubmodules(ctx, linked.gitDir, draft)
}

// copyLinked returns the ids that git's notes in the folder name, such as those of a rebase.
func copyLinked(from, draft string) (ids []string, err error) {
	source, err := os.OpenRoot(from)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	own, err := os.OpenRoot(draft)
	if err != nil {
		return nil, err
	}
	defer own.Close()

	named := map[string]bool{}
	err = fs.WalkDir(source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		skipped := []string{"HEAD", "commondir", "gitdir", "locked", "reftable", "config.worktree", furnitureFile, leftoversFile}
		switch {
		case err != nil, slices.Contains(skipped, top), strings.HasSuffix(name, ".lock"):
			return err
		case entry.IsDir():
			return own.MkdirAll(name, 0o777)
		case !entry.Type().IsRegular():
			return nil
		}
		if top != "modules" && top != "index" {
			content, _ := source.ReadFile(name) // The copy below says why not.
			for word := range strings.FieldsSeq(string(content)) {
				if isObjectID(word) {
					named[word] = true
				}
			}
		}
		return copyKeepingTime(source, own, name)
	})
	return slices.Collect(maps.Keys(named)), err
}

// relinkSubmodules has each submodule and its git folder name each other at their new places.
func (c *Checkout) relinkSubmodules(ctx context.Context, linked, draft string) error {
	tree, err := os.OpenRoot(c.Root)
	if err != nil {
		return diskError("convert the worktree", err)
	}
	defer tree.Close()
	repo := c.lendDraft(draft)
	return fs.WalkDir(os.DirFS(draft), ".", func(name string, _ fs.DirEntry, err error) error {
		module, config := filepath.Dir(name), filepath.Join(draft, name)
		if err != nil || !strings.HasPrefix(name, "modules/") || filepath.Base(name) != "config" || !exists(filepath.Join(draft, module, "objects")) {
			return err
		}
		was, err := repo.run(ctx, command{args: []string{"config", "--file", config, "--default=", "core.worktree"}, write: []string{draft}})
		dir, gitDir := locate(filepath.Join(linked, module), strings.TrimSpace(was)), filepath.Join(c.gitDir, module)
		inside, _ := filepath.Rel(c.Root, dir)
		if err != nil || !filepath.IsLocal(inside) || inside == "." || readLine(filepath.Join(dir, ".git")) == "" {
			return err // It is not checked out.
		}
		down, _ := filepath.Rel(gitDir, dir)
		up, _ := filepath.Rel(dir, gitDir)
		_, err = repo.run(ctx, command{args: []string{"config", "--file", config, "core.worktree", down}, write: []string{draft}})
		return cmp.Or(err, diskError("convert the worktree", replaceFile(tree, filepath.Join(inside, ".git"), 0o666, strings.NewReader("gitdir: "+up+"\n"))))
	})
}
