package git

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
)

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (c *Checkout) Branch(ctx context.Context) (string, error) { return c.view().Branch(ctx) }

// CommitAll commits the uncommitted work or the merge under way, if there is any, and returns what it left out.
// If there are conflicts, the error wraps [ErrRefused].
func (c *Checkout) CommitAll(ctx context.Context, message string) ([]drover.LeftOut, error) {
	if c.record.Branch != "" && readLine(filepath.Join(c.gitDir, heads+c.record.Branch)) == "" { // The agent may have deleted it.
		if _, err := c.ensureBranch(ctx, c.record.Branch, c.record.Synced); err != nil {
			return nil, err
		}
	}
	u, err := c.Uncommitted(ctx)
	merging := c.mergeHead() != ""
	if err == nil && merging {
		err = c.checkMergeIsWhole(ctx, u)
	}
	if err == nil && (merging || u.Dirt != Dirt{} || len(u.unstage) > 0) {
		err = c.commit(ctx, u, message)
	}
	return u.LeftOut, err
}

// NoteHeld remembers the secrets among some files, for a later turn whose environment lacks them.
func (c *Checkout) NoteHeld(ctx context.Context, all []drover.LeftOut) error {
	return c.update(ctx, func() error {
		c.record.Held = slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return l.Secret == "" })
		return c.save()
	})
}

// commit does not sign, since nobody is there to.
func (c *Checkout) commit(ctx context.Context, u Uncommitted, message string) error {
	tree, err := c.useIndex(filepath.Join(c.gitDir, "index"), writesGitDir, "core.safecrlf=false").stageWork(ctx, u)
	if err != nil {
		return err
	}
	committed, err := c.Tree(ctx, "HEAD")
	if err != nil || tree == committed && c.mergeHead() == "" {
		return err
	}
	_, err = c.commitAsPerson(ctx, command{
		args: []string{"commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"}, access: writesGitDir, stdin: message,
	})
	if _, head, plain := c.readHead(); err == nil && plain {
		c.noteFound(head, true)
	}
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
