package git

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxLoosePins is how many new pins are left as a file each, which slows the person's git.
const maxLoosePins = 200

// refs has object ids by the full names of refs.
type refs map[string]string

// A refList is a repository's branches, tags and remote-tracking branches.
type refList struct {
	refs     refs
	symbolic map[string]string
	// current is the full name of the branch that is checked out, if one is.
	current string
	pinned  map[string]bool
}

func (l refList) without(name string) refs {
	others := maps.Clone(l.refs)
	delete(others, name)
	return others
}

// pinPrefix begins the refs that keep what checkouts borrow from being collected.
// Each is named by its object, and shared by all checkouts of one state folder.
func (r *Repo) pinPrefix() string {
	return "refs/drover/pins/" + digest(locate("", r.sandbox.Home().Dir)) + "/"
}

func newRefList() refList {
	return refList{refs: refs{}, symbolic: map[string]string{}, pinned: map[string]bool{}}
}

func (l *refList) add(name, id, target string, current bool, pins string) {
	switch {
	case strings.HasPrefix(name, pins):
		l.pinned[id] = true
	case target != "":
		l.symbolic[name] = target
	default:
		if l.refs[name] = id; current {
			l.current = name
		}
	}
}

func (r *Repo) listRefs(ctx context.Context) (refList, error) {
	pins := r.pinPrefix()
	folders := []string{heads, "refs/tags/", "refs/remotes/", pins}
	if list, plain := r.readRefList(folders); plain {
		return list, ctx.Err()
	}
	list := newRefList()
	out, err := r.ask(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref) %(HEAD)"}, folders...)...)
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.SplitN(line, " ", 4); len(f) == 4 && filepath.IsLocal(f[1]) {
			r.noteFound(f[0], false)
			list.add(f[1], f[0], f[2], f[3] == "*", pins)
		}
	}
	return list, err
}

// updateRefs makes the changes all at once. Each is a line for `git update-ref --stdin`.
func (r *Repo) updateRefs(ctx context.Context, changes []string) error {
	if len(changes) == 0 {
		return nil
	}
	_, err := r.run(ctx, command{
		args: []string{"update-ref", "--no-deref", "-m", "drover", "--stdin"}, access: writesGitDir,
		config: []string{"core.packedRefsTimeout=10000"}, stdin: strings.Join(changes, "\n") + "\n",
	})
	return err
}

// mirror brings the checkout's copies of the source's refs up to date.
func (c *Checkout) mirror(ctx context.Context, theirs, ours refList) error {
	deletes, updates, mirrored := planMirror(theirs.without(heads+c.record.Branch), c.record.Mirrored, ours)
	for _, changes := range [][]string{deletes, updates} { // Git cannot swap a for a/b in one go.
		if err := c.updateRefs(ctx, changes); err != nil {
			return err
		}
	}
	c.record.Mirrored = mirrored
	return c.save()
}

// planMirror leaves alone each ref that the agent has moved or checked out, and
// makes none whose name one of the agent's stands in the way of.
func planMirror(theirs, last refs, ours refList) (deletes, updates []string, mirrored refs) {
	mirrored = refs{}
	staying, folders := maps.Clone(ours.refs), map[string]bool{}
	for name, id := range last {
		if theirs[name] == "" && ours.refs[name] == id && name != ours.current {
			deletes = append(deletes, fmt.Sprintf("delete %s %s", name, id))
			delete(staying, name)
		} else if ours.refs[name] != "" {
			mirrored[name] = id
		}
	}
	for name := range staying {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for name, id := range theirs {
		blocked := folders[name] || name == ours.current
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			blocked = blocked || staying[dir] != ""
		}
		switch now := ours.refs[name]; {
		case now == id:
		case blocked, now != "" && now != last[name]:
			continue
		case now == "":
			updates = append(updates, fmt.Sprintf("create %s %s", name, id))
		default:
			updates = append(updates, fmt.Sprintf("update %s %s %s", name, id, now))
		}
		mirrored[name] = id
	}
	return deletes, updates, mirrored
}

// pin keeps the source from collecting what its refs lead to now, and some commits,
// for as long as the checkout lasts. The agent may build on any of them.
func (c *Checkout) pin(ctx context.Context, theirs refList, commits ...string) error {
	wanted := slices.AppendSeq(commits, maps.Values(theirs.refs))
	slices.Sort(wanted)
	wanted = slices.DeleteFunc(slices.Compact(wanted), func(id string) bool {
		_, recorded := slices.BinarySearch(c.record.Pins, id)
		return recorded && theirs.pinned[id]
	})
	if len(wanted) == 0 {
		return c.save()
	}
	unlock, err := lock(ctx, c.source.commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	c.record.Pins = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.record.Pins, wanted))))
	if err := c.save(); err != nil {
		return err
	}
	// Another checkout may have let go of some since they were listed.
	if theirs, err = c.source.listRefs(ctx); err != nil {
		return err
	}
	var changes []string
	prefix := c.pinPrefix()
	for _, id := range wanted {
		if !theirs.pinned[id] {
			changes = append(changes, fmt.Sprintf("update %s%s %[2]s", prefix, id))
		}
	}
	if err = c.source.updateRefs(ctx, changes); err == nil && len(changes) > maxLoosePins {
		_ = c.source.change(ctx, writesGitDir, "pack-refs", "--all") // They work unpacked too.
	}
	return err
}

// unpin removes each pin that no other checkout needs.
func (c *Checkout) unpin(ctx context.Context) error {
	unlock, err := lock(ctx, c.source.commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	c.record.Pins = nil
	if err := c.save(); err != nil {
		return err
	}
	theirs, err := c.source.listRefs(ctx)
	if err != nil {
		return err
	}
	records, err := allRecords(c.sandbox.Home())
	if err != nil {
		return err
	}
	for _, other := range records {
		if other.Source.CommonDir == c.source.commonDir {
			for _, id := range other.Pins {
				delete(theirs.pinned, id)
			}
		}
	}
	var changes []string
	prefix := c.pinPrefix()
	for id := range theirs.pinned {
		changes = append(changes, "delete "+prefix+id)
	}
	return c.source.updateRefs(ctx, changes)
}
