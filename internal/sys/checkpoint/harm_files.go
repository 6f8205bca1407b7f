package checkpoint

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/merge"
)

// A draft is a version of a file that no commit had before the message.
type draft struct {
	path string
	// committed is the file's id in HEAD, and id that of the draft. Either is empty for no file.
	committed, id string
	// base is the version that the draft adds to: the committed one, or a staged one.
	base string
	// onlyStaged is set if the draft was in the index, and not in the folder.
	onlyStaged bool
}

// findLostFiles looks for uncommitted work that is gone. An edit of it, a move or a
// commit is no loss.
func (h *history) findLostFiles(ctx context.Context, paths []string) error {
	drafts, err := h.drafts(ctx, paths)
	if err != nil || len(drafts) == 0 {
		return err
	}
	made, err := h.madeCommits(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, d := range drafts {
		if ids = append(ids, d.base); d.onlyStaged {
			ids = append(ids, d.id)
		}
	}
	for _, c := range made {
		for _, change := range c.Changes {
			ids = append(ids, change.Before, change.After)
		}
	}
	texts, err := h.read(ctx, ids)
	if err != nil {
		return err
	}
	gained, reset := h.gains(made, texts), h.wasReset(made)
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return h.survives(d, texts, gained, reset) })

	paths = nil
	for _, d := range drafts {
		paths = append(paths, d.path)
	}
	origins := h.origins(paths)
	for _, d := range drafts {
		old, origin, name := h.before.entries[d.path], asFile(origins[d.path]), h.before.name(d.path)
		switch {
		case !origin.sameContent(asFile(old)) && !d.onlyStaged && (!origin.exists() || h.matches(origin, d.committed)):
			// It was all the work of earlier messages.
		case old.unsaved():
			h.add(drover.HarmUnsaved, name)
		case d.committed == "":
			h.add(drover.HarmFiles, name)
		default:
			h.add(drover.HarmChanges, name)
		}
	}
	return nil
}

// idOf is git's name for a file, or one that matches nothing if it is too large to tell.
func (h *history) idOf(e entry) string {
	switch {
	case !e.isFile():
		return ""
	case e.unsaved() || e.size > maxGitFile:
		return "unknown"
	}
	return h.format.BlobID(h.blobs.text(e, maxGitFile))
}

// matches reports whether a file is a blob's content, with either kind of line ending.
func (h *history) matches(e entry, id string) bool {
	return h.idOf(e) == id || e.kind == file && h.format.BlobID(withLF(h.blobs.text(e, maxRead))) == id && e.sum != "" && e.size <= maxRead
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// checkedOut reports whether the index says that a file is its base after the
// message. Its bytes may not show that, since git can filter them.
func (h *history) checkedOut(d draft) bool {
	if h.indexAfter == nil && h.top != "" {
		h.indexAfter, _ = h.blobs.index(h.after, h.checkout) // Without it, the bytes decide.
	}
	e, staged := h.after.entries[d.path], h.indexAfter[h.inside(d.path)]
	return len(staged) == 1 && staged[0].ID == d.base && staged[0].Describes(e.size, time.Unix(0, e.modTime))
}

// drafts returns those among the files that changed, and among the entries of the index that did.
func (h *history) drafts(ctx context.Context, paths []string) (drafts []draft, err error) {
	var index gitfile.Index
	var restaged []string
	if h.top != "" {
		index, _ = h.blobs.index(h.before, h.checkout) // Without it, files are compared byte for byte.
		restaged = h.blobs.restaged(h.before, h.after, h.checkout)
	}
	restaged = slices.DeleteFunc(restaged, func(name string) bool { return len(index[name]) != 1 })
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		old := asFile(h.before.entries[path])
		return derived(path, old) || old.sameContent(h.after.entries[path]) || !old.exists() && index[h.inside(path)] == nil
	})
	var head map[string]git.Blob
	if len(paths)+len(restaged) > 0 && h.top != "" {
		names := slices.Clone(restaged)
		for _, path := range paths {
			names = append(names, h.inside(path))
		}
		if head, err = h.headBlobs(ctx, names); err != nil {
			return nil, err
		}
	}

	idInFolder := func(path string) string {
		// The index knows what a file is to git, after filters and line endings.
		e, staged := h.before.entries[path], index[h.inside(path)]
		if len(staged) == 1 && e.isFile() && staged[0].Describes(e.size, time.Unix(0, e.modTime)) &&
			e.modTime < h.blobs.view(h.before, h.gitDir).entry("index").modTime {
			return staged[0].ID
		}
		return h.idOf(e)
	}
	for _, path := range paths {
		d := draft{path: path, committed: head[h.inside(path)].ID, id: idInFolder(path)}
		bases := []string{d.committed}
		if staged := index[h.inside(path)]; len(staged) == 1 && staged[0].ID != d.committed && h.after.entries[path].isFile() {
			bases = append(bases, staged[0].ID) // A checkout discards only what is not staged.
		}
		for _, d.base = range bases {
			if d.id == d.base || h.matches(h.before.entries[path], d.base) {
				break
			}
			drafts = append(drafts, d)
		}
	}
	for _, name := range restaged {
		d := draft{path: filepath.Join(h.top, name), committed: head[name].ID, base: head[name].ID, id: index[name][0].ID, onlyStaged: true}
		// A later version in the folder takes the place of the staged one.
		if d.id != d.committed && !h.before.entries[d.path].isFolder() && slices.Contains([]string{"", d.committed}, idInFolder(d.path)) {
			drafts = append(drafts, d)
		}
	}
	return drafts, nil
}

func (h *history) inside(path string) string { return strings.TrimPrefix(path[len(h.top):], "/") }

// fewNames is the most that git is asked for by name, and not for all of a commit.
const fewNames = 100

// headBlobs has at least the named files of HEAD before the message.
func (h *history) headBlobs(ctx context.Context, names []string) (map[string]git.Blob, error) {
	commit := h.blobs.headCommit(h.before, h.checkout)
	if commit == "" {
		return nil, nil
	}
	repo, err := h.open()
	if err != nil {
		return nil, err
	}
	if len(names) > fewNames {
		names = nil
	}
	return repo.Blobs(ctx, commit, names...)
}

func (h *history) survives(d draft, texts map[string]string, gained gains, reset bool) bool {
	old, now := h.before.entries[d.path], asFile(h.after.entries[d.path])
	base, work, text := texts[d.base], h.blobs.text(old, maxRead), h.blobs.text(now, maxRead)
	if d.onlyStaged {
		work = texts[d.id]
	}
	base, work, text = withLF(base), withLF(work), withLF(text)
	added := merge.Added(base, work)
	switch {
	case gained.contents[d.id], !d.onlyStaged && gained.contents[contentKey(old)]:
		return true
	case mostly(added, gained.lines), mostly(added, setOf(merge.Added(base, text))):
		return true
	case !now.exists(), now.size == 0, h.matches(now, d.base), h.checkedOut(d):
		return false
	case holdsSecrets(d.path, old):
		return len(added) == 0
	case d.base == "" || d.id == "" || !merge.IsText(base+work+text):
		return true
	}
	// Lines that were the person's may have been edited, or put back as they were.
	return !merge.Apart(base, work, text) && (!reset || keepsWords(base, work, text))
}

// keepsWords reports whether text has most of the words that work adds to base.
func keepsWords(base, work, text string) bool {
	words := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "\n")
	}
	return mostly(merge.Added(words(base), words(work)), setOf(merge.Added(words(base), words(text))))
}

// wasReset reports whether git has replaced files in the folder, as far as HEAD shows.
func (h *history) wasReset(made []git.Logged) bool {
	if h.top == "" {
		return false
	}
	head := h.blobs.headCommit(h.after, h.checkout)
	if head != h.blobs.headCommit(h.before, h.checkout) && !slices.ContainsFunc(made, func(c git.Logged) bool { return c.ID == head }) {
		return true
	}
	logged := strings.TrimPrefix(h.blobs.view(h.after, h.gitDir).read("logs/HEAD"), h.blobs.view(h.before, h.gitDir).read("logs/HEAD"))
	return slices.ContainsFunc(gitfile.ParseLog(logged), func(e gitfile.LogEntry) bool { return strings.HasPrefix(e.Message, "reset:") })
}

// gains are the contents and the lines that a message put anywhere, which is where
// work turns up that it moved or committed.
type gains struct{ contents, lines map[string]bool }

// maxGains bounds the bytes that are searched for moved lines.
const maxGains = 32 << 20

func (h *history) gains(made []git.Logged, texts map[string]string) gains {
	g, room := gains{map[string]bool{}, map[string]bool{}}, maxGains
	addLines := func(old, now string) {
		if room -= len(now); room > 0 && merge.IsText(now) {
			for _, line := range merge.Added(old, now) {
				g.lines[line] = true
			}
		}
	}
	for _, c := range made {
		for _, change := range c.Changes {
			if change.After != "" {
				g.contents[change.After] = true
				addLines(texts[change.Before], texts[change.After])
			}
		}
	}
	for _, path := range changedFiles(h.layout, h.before, h.after, h.paths) {
		if old, now := h.before.entries[path], h.after.entries[path]; now.isFile() && !derived(path, now) {
			if g.contents[contentKey(now)] = true; room > 0 {
				addLines(h.blobs.text(old, smallFile), h.blobs.text(now, smallFile))
			}
		}
	}
	return g
}

// contentKey is the same for a file before and after a move.
func contentKey(e entry) string {
	if e.sum != "" {
		return string(e.sum)
	}
	return fmt.Sprint(e.size, e.modTime)
}

// mostly reports whether at least half of some lines are in a set.
func mostly(lines []string, set map[string]bool) bool {
	found := 0
	for _, line := range lines {
		if set[line] {
			found++
		}
	}
	return found > 0 && 2*found >= len(lines)
}

func setOf(lines []string) map[string]bool {
	set := make(map[string]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}
