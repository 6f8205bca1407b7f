package checkpoint

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// revertGitDir goes by what git's files mean, since git rewrites them at any time:
// it packs refs and objects, and refreshes the index. Where the result means the same
// as before, the files get the same bytes too.
func (r *reversal) revertGitDir(dir string, paths []string) {
	from, to, now := r.blobs.view(r.from, dir), r.blobs.view(r.to, dir), r.blobs.view(r.now, dir)
	_, used := r.userOf(dir)
	// Others work in the repository meanwhile, from checkouts that the snapshots lack.
	foreign := !used && from.exists()
	switch {
	case from.exists() && !now.exists():
		inside := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !pathutil.Within(path, dir) })
		if to.exists() && len(r.blobs.gitChanges(r.layout, r.from, r.to, inside)) > 0 {
			r.collide(dir)
		}
		return
	case !r.to.entries[dir].exists() && !foreign:
		if len(differences(from.refs(), now.refs())) > 0 {
			r.collide(dir)
		}
		for _, path := range r.next.under(dir) {
			if !r.now.entries[path].unsaved() {
				delete(r.next.entries, path)
			}
		}
		return
	}

	theirs := r.refsOfOthers(dir)
	for _, path := range paths {
		gitDir, name := r.split(path)
		deleted := !r.from.entries[path].exists()
		switch {
		case gitDir != dir, r.gitDirs[path], isObject(name), isRef(name), name == stashLog:
		case steersGit(name) && (to.exists() || !foreign):
			r.revertPath(path, false)
		case !deleted && (foreign && !strings.HasPrefix(name, "logs/refs/") || theirs(strings.TrimPrefix(name, "logs/"))):
		case name == "index" && used:
			r.revertIndex(dir)
		default:
			// The rest are logs and notes of the last command, but for these.
			r.revertPath(path, name != "HEAD" && !pathutil.Within(name, "reftable") && name != "objects/info/alternates")
		}
	}
	r.revertRefs(dir, theirs)
	r.restoreObjects(dir)
}

// refsOfOthers returns a test for the refs that move by no doing of the message's:
// drover's own, and the branches of other checkouts. Only their deletion is reverted.
func (r *reversal) refsOfOthers(commonDir string) func(ref string) bool {
	var heads []string
	for dir := range r.gitDirs {
		_, used := r.userOf(dir)
		if !used && (dir == commonDir || filepath.Dir(dir) == commonDir+"/worktrees") {
			heads = append(heads, r.blobs.view(r.from, dir).head())
		}
	}
	return func(ref string) bool {
		return isDrovers(ref) || slices.Contains(heads, "ref: "+ref)
	}
}

// restoreObjects puts back all that are gone, even if a later `git gc` took them,
// since the refs and the index may need them again. It removes none.
func (r *reversal) restoreObjects(dir string) {
	for _, path := range r.to.under(dir + "/objects") {
		to, now := r.to.entries[path], r.now.entries[path]
		switch {
		case !isObject(path[len(dir)+1:]), now.sameContent(to), !r.now.knows(path):
		case now.exists() && !now.same(r.from.entries[path]):
		case !to.unsaved():
			r.next.set(path, to)
		case !r.from.entries[path].exists():
			r.left = append(r.left, r.now.name(path))
		}
	}
}

func (r *reversal) revertRefs(dir string, theirs func(ref string) bool) {
	from, to, now := r.blobs.view(r.from, dir).refs(), r.blobs.view(r.to, dir).refs(), r.blobs.view(r.now, dir).refs()
	next := maps.Clone(now)
	checkedOut := strings.TrimPrefix(r.blobs.view(r.next, dir).head(), "ref: ")
	for _, ref := range differences(from, to) {
		switch {
		case ref == stashRef, now[ref] == to[ref], theirs(ref) && from[ref] != "":
			continue
		case now[ref] != from[ref] && pathutil.Within(ref, "refs/remotes"):
			continue
		case now[ref] != from[ref]:
			r.collisions = append(r.collisions, ref)
		case to[ref] == "" && ref == checkedOut && r.blobs.view(r.to, dir).head() != "ref: "+ref:
			continue // The person has switched to it since.
		}
		next[ref] = to[ref]
	}
	if top, reverted := r.revertStash(dir); reverted {
		next[stashRef] = top
	}

	if len(differences(next, to)) == 0 {
		for _, path := range changed(r.now, r.to) {
			if gitDir, name := r.split(path); gitDir == dir && isRef(name) && !r.to.entries[path].unsaved() {
				r.next.set(path, r.to.entries[path])
			}
		}
		return
	}
	packed := r.blobs.view(r.now, dir).read("packed-refs")
	if kept := gitfile.WithoutRefs(packed, func(ref string) bool { return next[ref] == "" }); kept != packed {
		r.write(dir+"/packed-refs", kept)
	}
	for _, ref := range differences(now, next) {
		// A packed-refs file can name anything.
		if path := filepath.Join(dir, ref); !pathutil.Within(path, dir+"/refs") {
			continue
		} else if next[ref] == "" {
			delete(r.next.entries, path)
		} else {
			r.write(path, next[ref]+"\n")
		}
	}
}

// revertStash puts dropped entries back below the newer ones, and returns the top one.
func (r *reversal) revertStash(dir string) (top string, reverted bool) {
	from, to, now := r.blobs.view(r.from, dir).stash(), r.blobs.view(r.to, dir).stash(), r.blobs.view(r.now, dir).stash()
	if slices.Equal(from, to) {
		return "", false
	}
	next := slices.DeleteFunc(slices.Clone(to), func(e gitfile.LogEntry) bool { return inStash(from, e) && !inStash(now, e) })
	next = append(next, missing(missing(now, to), from)...)
	switch path := filepath.Join(dir, stashLog); {
	case slices.Equal(next, to):
		top = r.blobs.view(r.to, dir).refs()[stashRef]
		r.next.set(path, r.to.entries[path])
	case len(next) == 0:
		delete(r.next.entries, path)
	default:
		top = next[len(next)-1].ID
		r.write(path, gitfile.FormatLog(next))
	}
	return top, true
}

func (r *reversal) revertIndex(dir string) {
	path := dir + "/index"
	c, _ := r.userOf(dir)
	from, fromErr := r.blobs.index(r.from, c)
	to, toErr := r.blobs.index(r.to, c)
	now, nowErr := r.blobs.index(r.now, c)
	if errors.Join(fromErr, toErr, nowErr) != nil {
		r.revertPath(path, false)
		return
	}
	format, next := r.blobs.format(r.to, c), maps.Clone(now)
	for _, name := range from.Differences(to) {
		if !now.Same(from, name) && !now.Same(to, name) {
			// What the person has staged since stays, if the file itself brings back what was staged.
			work := r.to.entries[filepath.Join(c.top, name)]
			if staged := to[name]; len(staged) == 0 || staged[0].ID == format.BlobID(r.blobs.text(work, maxRead)) {
				continue
			}
			r.collisions = append(r.collisions, r.now.name(filepath.Join(c.top, name))+" (staged)")
		}
		next[name] = to[name]
	}
	switch {
	case len(next.Differences(to)) == 0:
		r.next.set(path, r.to.entries[path])
	case len(next.Differences(now)) > 0:
		r.write(path, string(next.Bytes(format)))
	}
}

func (r *reversal) write(path, content string) {
	r.next.set(path, r.withContent(cmp.Or(r.to.entries[path], r.now.entries[path]), content))
}
