package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// SetBranch creates a branch at commit, or fast-forwards it there. One that is
// past commit stays. If it has gone another way, the error wraps [ErrMoved].
func (r *Repo) SetBranch(ctx context.Context, name, commit string) error {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	tip, err := r.ensureBranch(ctx, name, commit)
	if err != nil {
		return err
	}
	if past, err := r.descends(ctx, tip, commit); err != nil || past {
		return err
	}
	if behind, err := r.descends(ctx, commit, tip); err != nil {
		return err
	} else if !behind {
		return errorf(ErrMoved, "the branch %q has commits that %.12s lacks; rename or delete the branch", name, commit)
	}
	return r.advance(ctx, name, tip, commit)
}

// DeleteBranch deletes a branch, unless it is gone already. The error wraps
// [ErrMoved] if it is not at onlyIfAt, and [ErrRefused] if a work tree uses it.
func (r *Repo) DeleteBranch(ctx context.Context, name, onlyIfAt string) error {
	tip, err := r.tip(ctx, name)
	if err != nil || tip == "" {
		return err
	}
	if onlyIfAt, err = r.Resolve(ctx, onlyIfAt); err != nil {
		return err
	}
	if tip != onlyIfAt {
		return errorf(ErrMoved, "the branch %q has moved to %.12s and is kept; delete it yourself if you do not need it", name, tip)
	}
	if tree, err := r.holder(ctx, name); err != nil {
		return err
	} else if tree != nil {
		return errorf(ErrRefused, "the branch %q is checked out in %q; switch that work tree to another", name, tree.Root)
	}
	return r.updateRef(ctx, name, "-d", heads+name, tip)
}

// HasBranch fails if no branch can have that name.
func (r *Repo) HasBranch(ctx context.Context, name string) (bool, error) {
	tip, err := r.tip(ctx, name)
	return tip != "", err
}

// FreeName returns the name for a new branch. That has dashes for its slashes if a branch
// here or on a remote is in its way, since git cannot have both a and a/b.
func (r *Repo) FreeName(ctx context.Context, name string) (string, error) {
	// Most repositories have no branch that comes near, whatever their remotes are called.
	near := func(ref string) bool {
		return strings.Contains(fold(ref), "/"+fold(name)+"/") || strings.Contains("/"+fold(name), "/"+fold(path.Base(ref))+"/")
	}
	if all, plain := r.Source().readRefs(heads, "refs/remotes/"); plain && !slices.ContainsFunc(slices.Collect(maps.Keys(all)), near) {
		return name, ctx.Err()
	}
	all, err := r.Source().branches(ctx)
	if err != nil {
		return "", err
	}
	for ref := range all.refs {
		for _, prefix := range append(slices.Clip(all.prefixes), heads) {
			// Some file systems know no letter case.
			if other, ok := strings.CutPrefix(ref, prefix); ok && nested(fold(name), fold(other)) {
				return strings.ReplaceAll(name, "/", "-"), nil
			}
		}
	}
	return name, nil
}

func nested(a, b string) bool { return strings.HasPrefix(a, b+"/") || strings.HasPrefix(b, a+"/") }

// ensureBranch creates a branch at commit if it is missing, and returns its tip.
func (r *Repo) ensureBranch(ctx context.Context, name, commit string) (tip string, err error) {
	if tip, err = r.tip(ctx, name); err != nil || tip != "" {
		return tip, err
	}
	return commit, r.updateRef(ctx, name, heads+name, commit, "")
}

// updateRef changes a branch if it still has the value that args end with.
func (r *Repo) updateRef(ctx context.Context, name string, args ...string) error {
	err := r.change(ctx, writesGitDir, append([]string{"update-ref", "--no-deref", "-m", "drover"}, args...)...)
	if said(err, "but expected", "reference already exists") {
		return errorf(ErrMoved, "the branch %q moved at the same moment; try again", name)
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		if before, _, blocked := strings.Cut(exit.stderr, "' exists; cannot create"); blocked {
			other := strings.TrimPrefix(before[strings.LastIndex(before, "'")+1:], heads)
			return errorf(ErrRefused, "the branch %q is in the way of %q, since git cannot have both; rename it with `git branch -m`", other, name)
		}
	}
	return err
}

// tip returns the commit of a branch, or "" if there is no such branch.
func (r *Repo) tip(ctx context.Context, name string) (string, error) {
	if err := r.checkName(ctx, name); err != nil {
		return "", err
	}
	if branches, plain := r.readRefs(heads); plain && (branches[heads+name] == "" || r.wasFound(branches[heads+name], false)) {
		return branches[heads+name], ctx.Err()
	}
	return r.branchField(ctx, name, "%(objectname)")
}

func (r *Repo) branchField(ctx context.Context, name, field string) (string, error) {
	// The pattern also matches the branches below name, if name is none itself.
	out, err := r.ask(ctx, "for-each-ref", "--count=1", "--format=%(refname) "+field, heads+name)
	if value, ok := strings.CutPrefix(out, heads+name+" "); ok {
		return value, err
	}
	return "", err
}

func (r *Repo) checkName(ctx context.Context, name string) error {
	if isOperand(name) && name != "HEAD" && name != "@" {
		if isPlainName(name) {
			return nil
		}
		if _, err := r.ask(ctx, "check-ref-format", heads+name); !answeredNo(err) {
			return err
		}
	}
	return fmt.Errorf("%q is not a valid name for a branch; choose another", name)
}

// isPlainName saves a git for the usual names of refs, which are surely valid.
func isPlainName(name string) bool {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+", r)
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.ContainsFunc(part, odd) || strings.Trim(part, ".") != part || strings.Contains(part, "..") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

// holder returns the work tree that has a branch checked out, or nil. It fails
// with [ErrRefused] while a rebase or a bisection is to return to the branch.
func (r *Repo) holder(ctx context.Context, name string) (*Repo, error) {
	for _, dir := range append(r.linkedGitDirs(), r.commonDir) {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			if strings.TrimPrefix(readLine(filepath.Join(dir, file)), heads) == name {
				return nil, errorf(ErrRefused, "the branch %q is in an unfinished rebase or bisect; finish or abort that first", name)
			}
		}
	}
	// Git misplaces a work tree whose own folder is kept elsewhere, so ask this one first.
	if current, err := r.Branch(ctx); err != nil || current == name {
		return r, err
	}
	if r.gitDir == r.commonDir && len(r.linkedGitDirs()) == 0 { // There is no other.
		return nil, nil
	}
	dir, err := r.branchField(ctx, name, "%(worktreepath)")
	if err != nil || dir == "" || !exists(dir) {
		return nil, err
	}
	tree, err := r.at(ctx, dir)
	if errors.Is(err, errBare) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if current, err := tree.Branch(ctx); err != nil {
		return nil, err
	} else if current != name || tree.commonDir != r.commonDir {
		return nil, errorf(ErrRefused, "the work tree %q of the branch %q is damaged; run `git worktree repair`", dir, name)
	}
	return tree, nil
}
