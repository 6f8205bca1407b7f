package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/merge"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// Diff says what some messages of one session changed, without what others changed
// between them. For one that has no checkpoint from after it, the present stands in.
func (s *Store) Diff(ctx context.Context, ids []drover.MessageID, caps config.Undo, withPatch bool) (diff drover.Diff, err error) {
	records, err := s.readAll(ids)
	if err != nil {
		return diff, err
	}
	latest := records[0]
	err = s.use(ctx, latest.Roots, false, func(b *blobs) error {
		before, err := b.load(latest.Before)
		if err != nil {
			return err
		}
		var after snapshot
		if latest.After == "" {
			after, _, err = b.take(ctx, latest, before, caps)
		} else {
			after, err = b.load(latest.After)
		}
		if err != nil {
			return err
		}
		for i, r := range records[1:] {
			from, fromErr := b.load(cmp.Or(r.After, records[i].Before))
			to, toErr := b.load(r.Before)
			if err := errors.Join(fromErr, toErr, ctx.Err()); err != nil {
				return err
			}
			if len(changed(from, before)) == 0 {
				before = to
			} else {
				before = b.revert(from, to, before).next
			}
		}
		diff = b.diff(before, after, withPatch)
		return nil
	})
	return diff, err
}

// maxPatch bounds a patch. The files after that are only named.
const maxPatch = 32 << 20

func (b *blobs) diff(before, after snapshot, withPatch bool) drover.Diff {
	l, paths := b.layoutOf(before, after), changed(before, after)
	diff := drover.Diff{Dir: before.roots[0], Git: b.gitChanges(l, before, after, paths), Unsaved: NamesOf(before.unsaved())}
	var patch strings.Builder
	for _, path := range changedFiles(l, before, after, paths) {
		old, now := asFile(before.entries[path]), asFile(after.entries[path])
		change := drover.FileChange{Path: before.name(path), Status: statusOf(old.exists(), now.exists())}
		hunks := b.compare(&change, old, now, patch.Len() > maxPatch)
		if diff.Files = append(diff.Files, change); withPatch {
			writePatch(&patch, change, old, now, hunks)
		}
	}
	diff.Patch = patch.String()
	return diff
}

func asFile(e entry) entry {
	if !e.isFile() {
		return entry{}
	}
	return e
}

// changedFiles leaves out folders and git's own files.
func changedFiles(l layout, before, after snapshot, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !before.entries[path].isFile() && !after.entries[path].isFile() || !l.isWork(path)
	})
}

func statusOf(was, is bool) drover.FileStatus {
	switch {
	case !was:
		return drover.FileAdded
	case !is:
		return drover.FileDeleted
	}
	return drover.FileModified
}

// compare measures a change and returns its hunks.
func (b *blobs) compare(change *drover.FileChange, old, now entry, full bool) (hunks string) {
	switch {
	case old.sameContent(now):
		return ""
	case old.ignored || now.ignored:
		change.Omitted = drover.OmittedIgnored
		return ""
	case full || old.unsaved() || now.unsaved() || max(old.size, now.size) > maxRead:
		change.Omitted = drover.OmittedLarge
		return ""
	}
	from, to := b.text(old, maxRead), b.text(now, maxRead)
	if both := from + "\n" + to; !merge.IsText(both) || !utf8.ValidString(both) {
		change.Omitted = drover.OmittedBinary
		return ""
	}
	_, hunks, _ = strings.Cut(udiff.Unified("a", "b", from, to), "+++ b\n")
	change.Insertions, change.Deletions = strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
	return hunks
}

func writePatch(patch *strings.Builder, change drover.FileChange, old, now entry, hunks string) {
	a, b := quotePath("a/"+change.Path), quotePath("b/"+change.Path)
	fmt.Fprintf(patch, "diff --git %s %s\n", a, b)
	switch {
	case !old.exists():
		a = "/dev/null"
		fmt.Fprintf(patch, "new file mode %s\n", modeOf(now))
	case !now.exists():
		b = "/dev/null"
		fmt.Fprintf(patch, "deleted file mode %s\n", modeOf(old))
	case old.kind != now.kind || old.perm != now.perm:
		fmt.Fprintf(patch, "old mode %s\nnew mode %s\n", modeOf(old), modeOf(now))
	}
	if why := string(change.Omitted); why != "" {
		fmt.Fprintf(patch, "%s%s files %s and %s differ\n", strings.ToUpper(why[:1]), why[1:], a, b)
	} else if hunks != "" {
		fmt.Fprintf(patch, "--- %s\n+++ %s\n%s", a, b, hunks)
	}
}

func modeOf(e entry) string {
	if e.kind == link {
		return "120000"
	}
	return fmt.Sprintf("100%03o", e.perm.Perm())
}

// quotePath quotes as git does, so that no name can pass for a line of the patch.
func quotePath(path string) string {
	odd := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f || r == utf8.RuneError }
	if !strings.ContainsFunc(path, odd) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if odd(rune(c)) || c >= utf8.RuneSelf {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

// gitChanges leaves out objects and logs, and whatever git only wrote anew.
func (b *blobs) gitChanges(l layout, before, after snapshot, paths []string) (changes []drover.GitChange) {
	for _, dir := range l.touched(paths) {
		old, now := b.view(before, dir), b.view(after, dir)
		prefix := ""
		if top := l.checkouts[before.roots[0]]; dir != top.gitDir && dir != top.commonDir {
			prefix = before.name(dir) + ": "
		}
		add := func(name, from, to string) {
			changes = append(changes, drover.GitChange{Name: prefix + name, Status: statusOf(from != "", to != ""), From: from, To: to})
		}
		note := func(name string, was, is bool) {
			changes = append(changes, drover.GitChange{Name: name, Status: statusOf(was, is)})
		}
		if old.exists() != now.exists() {
			note(before.name(dir), old.exists(), now.exists())
			continue
		}
		if from, to := old.head(), now.head(); from != to {
			add("HEAD", strings.TrimPrefix(from, "ref: "), strings.TrimPrefix(to, "ref: "))
		}
		from, to := old.refs(), now.refs()
		for _, ref := range differences(from, to) {
			if ref != stashRef && (!isDrovers(ref) || to[ref] == "") {
				add(ref, from[ref], to[ref])
			}
		}
		for _, e := range missing(old.stash(), now.stash()) {
			add(stashName(e), e.ID, "")
		}
		for _, e := range missing(now.stash(), old.stash()) {
			add(stashName(e), "", e.ID)
		}
		if c, used := l.userOf(dir); used && len(b.restaged(before, after, c)) > 0 {
			note(prefix+"index", true, true)
		}
		for _, path := range paths {
			was, is := before.entries[path].isFile(), after.entries[path].isFile()
			if gitDir, name := l.split(path); gitDir == dir && (was || is) && (steersGit(name) || pathutil.Within(name, "info") || pathutil.Within(name, "reftable")) {
				note(before.name(path), was, is)
			}
		}
	}
	return changes
}

func stashName(e gitfile.LogEntry) string { return "stash: " + e.Message }

// restaged lists the paths whose entries in the index differ. Where the index
// cannot be read, that is the empty path.
func (b *blobs) restaged(before, after snapshot, c checkout) []string {
	if b.view(before, c.gitDir).entry("index").sameContent(b.view(after, c.gitDir).entry("index")) {
		return nil
	}
	old, oldErr := b.index(before, c)
	now, nowErr := b.index(after, c)
	if oldErr != nil || nowErr != nil {
		return []string{""}
	}
	return old.Differences(now)
}
