package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
)

const heads = "refs/heads/"

// Resolve returns the full id of the commit that rev names. If there is none,
// or rev is ambiguous, the error wraps [ErrUnknown].
func (r *Repo) Resolve(ctx context.Context, rev string) (sha string, err error) {
	if _, known := r.commits.Load(rev); known {
		return rev, ctx.Err()
	} else if sha = r.readCommit(rev); sha != "" {
		r.commits.Store(sha, nil)
		return sha, ctx.Err()
	}
	unknown := errorf(ErrUnknown, "%q names no commit in this repository; check the spelling, or run `git fetch`", redact(rev))
	if !isOperand(rev) || strings.Contains(rev, ":") { // A colon starts a path.
		return "", unknown
	}
	out, warnings, err := r.exchange(ctx, command{args: []string{"rev-parse", "--verify", rev + "^{commit}"}})
	sha = strings.TrimSpace(out)
	switch {
	case strings.Contains(warnings, "is ambiguous"):
		return "", errorf(ErrUnknown, "%q is ambiguous; give its full name, such as refs/heads/NAME, or a full commit id", rev)
	case said(err, "Needed a single revision", "no upstream", "upstream branch", "no such branch", "only has", "not point to a branch"):
		return "", unknown
	case err != nil:
		return "", err
	case !isObjectID(sha): // A negation, such as ^main.
		return "", unknown
	}
	r.commits.Store(sha, nil)
	r.noteFound(sha, true)
	return sha, nil
}

func (r *Repo) resolveBoth(ctx context.Context, a, b string) (_, _ string, err error) {
	if a, err = r.Resolve(ctx, a); err != nil {
		return "", "", err
	}
	b, err = r.Resolve(ctx, b)
	return a, b, err
}

// isOperand reports whether s can be an argument that git does not take for an option.
func isOperand(s string) bool {
	return s != "" && s[0] != '-' && !strings.Contains(s, "\x00")
}

func isObjectID(s string) bool { return gitfile.IsID(s) }

func formatOf(id string) gitfile.Format {
	if len(id) == 64 {
		return gitfile.SHA256
	}
	return gitfile.SHA1
}

// Tree returns the id of a commit's content.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return "", err
	}
	return r.ask(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	if ref, _, plain := r.readHead(); plain {
		return strings.TrimPrefix(ref, heads), ctx.Err()
	}
	ref, err := r.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if answeredNo(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, heads), err
}

// MergeBase returns the commit at which a and b parted.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	first, second, err := r.resolveBoth(ctx, a, b)
	if err != nil {
		return "", err
	}
	base, err := r.ask(ctx, "merge-base", first, second)
	if !answeredNo(err) {
		return base, err
	}
	switch shallow, err := r.ask(ctx, "rev-parse", "--is-shallow-repository"); {
	case err != nil:
		return "", err
	case shallow == "true":
		return "", fmt.Errorf("this shallow clone lacks the commit at which %q and %q parted; run `git fetch --unshallow`", a, b)
	}
	return "", fmt.Errorf("%q and %q have unrelated histories; choose a base that the change started from", a, b)
}

// Contains reports whether commit is head or one of its ancestors. A commit
// that does not exist is not contained, but head must exist.
func (r *Repo) Contains(ctx context.Context, head, commit string) (bool, error) {
	head, err := r.Resolve(ctx, head)
	if err != nil {
		return false, err
	}
	commit, err = r.Resolve(ctx, commit)
	if errors.Is(err, ErrUnknown) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return r.descends(ctx, head, commit)
}

// descends is Contains for two ids that are known.
func (r *Repo) descends(ctx context.Context, head, commit string) (bool, error) {
	if head == commit {
		return true, nil
	}
	_, err := r.ask(ctx, "merge-base", "--is-ancestor", commit, head)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}
