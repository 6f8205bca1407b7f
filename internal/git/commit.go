package git

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Furnished reports whether [Checkout.NoteFurniture] has been told that the set-up is done.
func (c *Checkout) Furnished() bool { return c.record.Furnished }

// NoteFurniture takes the files that are untracked now for what the set-up made.
func (c *Checkout) NoteFurniture(ctx context.Context, done bool) error {
	return c.update(ctx, func() error {
		untracked, err := c.untracked(ctx)
		if err != nil {
			return err
		}
		c.record.Furniture, c.record.Furnished = []byte(untracked), done
		return c.save()
	})
}

func (c *Checkout) untracked(ctx context.Context) (string, error) {
	return c.run(ctx, command{args: []string{"ls-files", "-z", "--others", "--exclude-standard"}})
}

func (c *Checkout) furniture() map[string]bool {
	paths := map[string]bool{}
	for _, path := range records(string(c.record.Furniture)) {
		paths[path] = true
	}
	return paths
}

// InnerRepos lists the untracked repositories in the checkout, but for furniture.
func (c *Checkout) InnerRepos(ctx context.Context) ([]string, error) {
	furniture := c.furniture()
	untracked, err := c.untracked(ctx)
	return slices.DeleteFunc(records(untracked), func(path string) bool { return !strings.HasSuffix(path, "/") || furniture[path] }), err
}

// HasWork reports whether anything but furniture is uncommitted, in submodules too.
func (c *Checkout) HasWork(ctx context.Context) (bool, error) {
	furniture := c.furniture()
	entries, err := c.view().status(ctx, "--untracked-files=all", "--ignore-submodules=none")
	return slices.ContainsFunc(entries, func(entry string) bool {
		path, untracked := strings.CutPrefix(entry, "?? ")
		return !untracked || !furniture[path]
	}), err
}

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (c *Checkout) Branch(ctx context.Context) (string, error) { return c.view().Branch(ctx) }

// CommitAll commits the uncommitted work, if there is any. It is unsigned, since
// nobody is there to sign. If there are conflicts, the error wraps [ErrRefused].
func (c *Checkout) CommitAll(ctx context.Context, message string) error {
	tree, err := c.useIndex(filepath.Join(c.gitDir, "index"), writesGitDir, "core.safecrlf=false").stageAll(ctx, c.furniture())
	if err != nil {
		return err
	}
	committed, err := c.Tree(ctx, "HEAD")
	if errors.Is(err, ErrUnknown) { // The agent deleted the branch under it.
		if err = c.change(ctx, writesGitDir, "update-ref", "HEAD", c.record.Synced, ""); err == nil {
			committed, err = c.Tree(ctx, "HEAD")
		}
	}
	if err != nil || tree == committed {
		return err
	}
	_, err = c.commitAsPerson(ctx, command{
		args: []string{"commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"}, access: writesGitDir, stdin: message,
	})
	return err
}

// commitAsPerson makes it drover's commit only where git does not know who the person is.
func (r *Repo) commitAsPerson(ctx context.Context, commit command) (string, error) {
	commit.config = []string{"i18n.commitEncoding=UTF-8"}
	out, err := r.run(ctx, commit)
	if said(err, "Please tell me who you are", "empty ident name") {
		commit.config = append(commit.config, "user.name=drover", "user.email=drover@localhost")
		return r.run(ctx, commit)
	}
	return out, err
}

// FindCommit returns the latest commit after base and up to head whose message holds some text, or "".
func (r *Repo) FindCommit(ctx context.Context, base, head, text string) (string, error) {
	return r.ask(ctx, "rev-list", "--max-count=1", "--fixed-strings", "--grep="+text, head, "^"+base, "--")
}

// A Size measures a diff. A binary file has no lines.
type Size struct{ Files, Insertions, Deletions int }

// Size measures the diff from base to head, and finds renames.
func (r *Repo) Size(ctx context.Context, base, head string) (size Size, err error) {
	if err := r.fetchMissing(ctx, base, head); err != nil {
		return size, err
	}
	out, err := r.ask(ctx, "diff-tree", "-r", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv", base, head, "--")
	for line := range strings.Lines(out) {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		insertions, _ := strconv.Atoi(fields[0])
		deletions, _ := strconv.Atoi(fields[1])
		size = Size{size.Files + 1, size.Insertions + insertions, size.Deletions + deletions}
	}
	return size, err
}
