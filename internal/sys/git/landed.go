package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A presence says how much of a span's work a commit has.
type presence int

const (
	// absent means that a part is missing, with nothing else in its place.
	absent presence = iota
	// rewritten means that wherever the work is missing, the commit has changed the same lines.
	rewritten
	whole
)

// HasLanded returns the commit of tip's first-parent history at which the work of a span arrived,
// in whatever form. It returns "" if the work never came, or if a part of it was taken out again.
// Later edits of the same lines do not count as that.
func (r *Repo) HasLanded(ctx context.Context, tip string, span Span) (commit string, err error) {
	r = r.Source()
	touching, err := r.touching(ctx, tip, &span)
	if err != nil || len(touching) == 0 {
		return "", err
	}
	room, err := r.newMergeRoom(span.To, true)
	if err != nil {
		return "", err
	}
	defer room.close()
	// The state before the oldest shows whether the work arrived there, or was never missing.
	if oldest := touching[len(touching)-1]; len(oldest.Parents) > 0 {
		touching = append(touching, Logged{ID: oldest.Parents[0]})
	}
	for _, c := range touching {
		switch has, err := room.presence(ctx, c, span); {
		case err != nil:
			return "", err
		case has == whole:
			commit = c.ID
		case has == absent, commit != "":
			return commit, nil
		default: // The person may have merged the branch, and resolved a conflict.
			if merges, err := r.bringsIn(ctx, c, span.To); err != nil {
				return "", err
			} else if merges {
				return c.ID, nil
			}
		}
	}
	return "", nil
}

// touching lists the commits of tip's first-parent history since a span's start that change one of
// the span's files, under whatever name it had by then. The latest comes first. It resolves the span.
func (r *Repo) touching(ctx context.Context, tip string, span *Span) (commits []Logged, err error) {
	if _, err := r.resolveTrees(ctx, &tip, &span.From, &span.To); err != nil || tip == span.From {
		return nil, err
	}
	changes, err := r.Changes(ctx, span.From, span.To)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.Path] = true
	}
	out, err := r.run(ctx, command{config: []string{"log.diffMerges=separate"}, args: []string{
		"log", "--first-parent", "-m", "--reverse", "--max-count=" + strconv.Itoa(maxLogged), "--no-show-signature", "-z", "--raw", "--root",
		"--find-renames", "--no-relative", "--ignore-submodules=none", "--format=%H %T %P", tip, "^" + span.From, "--",
	}})
	var current Logged
	for rest := records(out); len(rest) > 0; rest = rest[1:] {
		f := strings.Fields(rest[0])
		if len(f) < 2 {
			continue
		} else if f[0][0] != ':' {
			current = Logged{ID: f[0], Tree: f[1], Parents: f[2:]}
			continue
		}
		names := rest[1:min(2, len(rest))]
		if f[len(f)-1][0] == 'R' {
			names = rest[1:min(3, len(rest))]
		}
		if rest = rest[len(names):]; slices.ContainsFunc(names, func(name string) bool { return paths[name] }) {
			paths[names[len(names)-1]], commits = true, append(commits, current)
		}
	}
	slices.Reverse(commits)
	return slices.CompactFunc(commits, func(a, b Logged) bool { return a.ID == b.ID }), err
}

// bringsIn reports whether c is the merge by which a history got a commit.
func (r *Repo) bringsIn(ctx context.Context, c Logged, commit string) (bool, error) {
	if len(c.Parents) < 2 {
		return false, nil
	}
	if has, err := r.descends(ctx, c.ID, commit); err != nil || !has {
		return false, err
	}
	had, err := r.descends(ctx, c.Parents[0], commit)
	return !had, err
}

func (m *mergeRoom) presence(ctx context.Context, c Logged, span Span) (presence, error) {
	has := whole
	tree, _, err := m.merge(ctx, c.ID, span)
	if err == nil && tree == "" {
		has = rewritten
		_, _, err = m.merge(ctx, c.ID, span, "--ours")
	}
	if err != nil || has == whole && tree == c.Tree {
		return has, err
	}
	added, err := m.run(ctx, "diff-index", "--cached", "--name-only", "--diff-filter=u", "--ignore-submodules=none", c.ID, "--")
	if added != "" {
		has = absent
	}
	return has, err
}
