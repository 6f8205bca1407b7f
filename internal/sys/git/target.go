package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
)

// Target returns the local branch on which work that starts from ref would land. That is the
// branch which ref names, here or on a remote, and otherwise the one that is checked out, if any is.
func (r *Repo) Target(ctx context.Context, ref string) string {
	if ref != "HEAD" && isOperand(ref) {
		full, _ := r.ask(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", ref)
		if name, ok := strings.CutPrefix(full, heads); ok {
			return name
		}
		all, _ := r.branches(ctx)
		for _, prefix := range all.prefixes {
			if name, ok := strings.CutPrefix(full, prefix); ok {
				return name
			}
		}
	}
	current, _ := r.Branch(ctx)
	return current
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) { return r.tip(ctx, branch) }

// Behind counts the commits that a branch's upstream had at the last fetch, and that the branch lacks.
// It counts none unless the branch is at commit.
func (r *Repo) Behind(ctx context.Context, branch, commit string) (upstream string, count int) {
	field, _ := r.branchField(ctx, branch, "%(objectname) %(upstream) %(upstream:short)")
	f := strings.Fields(field)
	if len(f) < 3 || f[0] != commit {
		return "", 0
	}
	out, _ := r.ask(ctx, "rev-list", "--count", f[1], "^"+commit, "--") // The upstream may be gone.
	count, _ = strconv.Atoi(out)
	return f[2], count
}

// Holder returns the work tree that has a branch checked out, or "". The error wraps
// [ErrRefused] while a rebase or a bisection is to return to the branch.
func (r *Repo) Holder(ctx context.Context, branch string) (dir string, err error) {
	tree, err := r.holder(ctx, branch)
	if err != nil || tree == nil {
		return "", err
	}
	return tree.Root, nil
}

// InTheWay returns the paths with uncommitted work in the work tree that has a branch
// checked out, if one has. It fails as [Repo.Holder] does.
func (r *Repo) InTheWay(ctx context.Context, branch string) (paths []string, err error) {
	holder, err := r.holder(ctx, branch)
	if err != nil || holder == nil {
		return nil, err
	}
	entries, err := holder.status(ctx, "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	tree, err := os.OpenRoot(holder.Root)
	if err != nil {
		return nil, diskError("read the work tree", err)
	}
	defer tree.Close()
	for _, e := range entries {
		if e.staged || !e.submodule && !e.onlyLooksChanged(tree) {
			paths = append(paths, strings.TrimSuffix(e.path, "/"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Settle takes back a [Repo.FastForward] that was cut off, in this work tree and in the one that has
// the branch checked out. It runs no git if none was.
func (r *Repo) Settle(ctx context.Context, branch string) error {
	if !slices.ContainsFunc(append(r.linkedGitDirs(), r.commonDir), func(dir string) bool { return exists(filepath.Join(dir, mergeNote)) }) {
		return nil
	}
	if err := r.TakeBack(ctx); err != nil {
		return err
	}
	tree, err := r.holder(ctx, branch)
	if err != nil || tree == nil {
		return err
	}
	return tree.TakeBack(ctx)
}

// Peek returns a text that changes whenever a branch moves or is deleted, in the repository
// that dir is in. It may change at other times too. It runs no git, and reads little.
func Peek(dir, branch string) string {
	gitDir := linkTarget(filepath.Join(topOf(dir), ".git"))
	common := locate(gitDir, cmp.Or(readLine(filepath.Join(gitDir, "commondir")), "."))
	if tables := readLine(filepath.Join(common, "reftable", "tables.list")); tables != "" {
		return digest(tables)
	}
	ref := heads + branch
	for range 5 { // Git follows no more symbolic refs than this.
		if !filepath.IsLocal(ref) {
			return ""
		}
		loose := readLine(filepath.Join(common, ref))
		if isObjectID(loose) {
			return loose
		}
		target, symbolic := strings.CutPrefix(loose, "ref: ")
		if !symbolic {
			break
		}
		ref = target
	}
	packed := filepath.Join(common, "packed-refs")
	if info, err := os.Stat(packed); err == nil && info.Size() > maxLine {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return gitfile.PackedRefs(readLine(packed))[ref]
}
