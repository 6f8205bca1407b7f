package git

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// FindBase returns the branch that HEAD most likely started from, by a name that
// [Repo.Resolve] takes. That is the remotes' default branch, or else one with a
// usual name, in the remote or local copy that is nearest to HEAD. On the default
// branch itself it is the upstream, or else that branch.
func (r *Repo) FindBase(ctx context.Context) (ref string, err error) {
	current, err := r.Branch(ctx)
	if err != nil {
		return "", err
	}
	all, err := r.branches(ctx)
	if err != nil {
		return "", err
	}
	names := all.trunks()
	if len(names) == 0 {
		return "", errors.New("there is no main, master, trunk or develop branch to compare with; name the base with --base")
	}
	if own, ok := all.refs[heads+current]; ok && current == names[0] {
		return cmp.Or(all.refs[own.upstream].short, own.short), nil
	}

	nearest := math.MaxInt
	for _, name := range names {
		if name == current {
			continue
		}
		for _, candidate := range all.copies(name) {
			out, err := r.ask(ctx, "rev-list", "--count", "HEAD", "^"+candidate, "--")
			if err != nil {
				return "", err
			}
			if distance, _ := strconv.Atoi(out); distance < nearest {
				ref, nearest = all.refs[candidate].short, distance
			}
		}
	}
	return ref, nil
}

// A branchRef is a local or remote-tracking branch.
type branchRef struct {
	short    string // the shortest name that is not ambiguous
	target   string // of a symbolic ref
	upstream string
}

type branchList struct {
	refs     map[string]branchRef // by full name
	prefixes []string             // of each remote's branches, best first
}

func (r *Repo) branches(ctx context.Context) (branchList, error) {
	list := branchList{refs: map[string]branchRef{}}
	remotes, err := r.Remotes(ctx)
	if err != nil {
		return list, err
	}
	for _, remote := range remotes {
		list.prefixes = append(list.prefixes, "refs/remotes/"+remote.Name+"/")
	}
	out, err := r.ask(ctx, "for-each-ref", "--format=%(refname) %(refname:short) %(symref) %(upstream)", heads, "refs/remotes/")
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, " "); len(f) == 4 {
			list.refs[f[0]] = branchRef{short: f[1], target: f[2], upstream: f[3]}
		}
	}
	return list, err
}

// trunks returns the names that a base may have. The first is the default branch.
func (l branchList) trunks() []string {
	for _, prefix := range l.prefixes {
		if name, ok := strings.CutPrefix(l.refs[prefix+"HEAD"].target, prefix); ok {
			return []string{name}
		}
	}
	return slices.DeleteFunc([]string{"main", "master", "trunk", "develop"}, func(name string) bool {
		return len(l.copies(name)) == 0
	})
}

// copies returns the full names under which a branch exists, the local one last.
func (l branchList) copies(name string) (refs []string) {
	for _, prefix := range append(slices.Clip(l.prefixes), heads) {
		if _, ok := l.refs[prefix+name]; ok {
			refs = append(refs, prefix+name)
		}
	}
	return refs
}
