package checkpoint

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/merge"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A history is an inspection of one checkout, or with the zero checkout of the files
// that are in none. It starts git only when a question needs it.
type history struct {
	*inspection
	checkout
	format gitfile.Format
	repo   *git.Repo
	// indexAfter is read once it matters.
	indexAfter gitfile.Index
	// made has the commits that the message made, once madeKnown is set.
	made      []git.Logged
	madeKnown bool
}

// open gives git the objects that are there now, and from the store those that are gone.
func (h *history) open() (*git.Repo, error) {
	if h.repo != nil {
		return h.repo, nil
	}
	dir, err := h.blobs.scratch()
	if err == nil {
		dir, err = os.MkdirTemp(dir, "")
	}
	for _, path := range h.paths {
		gitDir, name := h.split(path)
		if e := h.before.entries[path]; err == nil && gitDir == h.commonDir && holdsObjects(name) && e.kind == file && e.sum != "" {
			saved := filepath.Join(dir, name)
			err = errors.Join(os.MkdirAll(filepath.Dir(saved), 0o700), os.Link(h.blobs.path(e.sum), saved))
		}
	}
	if err != nil {
		return nil, err
	}
	h.repo, err = git.Objects{
		Dir: dir, Borrowed: h.commonDir + "/objects", Format: h.format,
		Shallow: h.blobs.view(h.before, h.commonDir).read("shallow"),
	}.Open(h.git.Env, h.git.Sandbox)
	return h.repo, err
}

// holdsObjects is true of a loose object, and of a pack and its index.
func holdsObjects(name string) bool {
	return isObject(name) && (gitfile.IsID(strings.ReplaceAll(name[len("objects"):], "/", "")) || filepath.Ext(name) == ".pack" || filepath.Ext(name) == ".idx")
}

// tips has the commit of HEAD and of each ref but the stash.
func (h *history) tips(s snapshot) map[string]string {
	tips := h.blobs.view(s, h.commonDir).refs()
	tips["HEAD"] = h.blobs.headCommit(s, h.checkout)
	maps.DeleteFunc(tips, func(ref, id string) bool { return ref == stashRef || !gitfile.IsID(id) })
	return tips
}

func (h *history) log(ctx context.Context, tips, others []string) ([]git.Logged, error) {
	if tips = slices.DeleteFunc(sorted(tips), func(id string) bool { return slices.Contains(others, id) }); len(tips) == 0 {
		return nil, nil
	}
	repo, err := h.open()
	if err != nil {
		return nil, err
	}
	return repo.Log(ctx, tips, others)
}

func (h *history) madeCommits(ctx context.Context) (_ []git.Logged, err error) {
	if !h.madeKnown && h.top != "" {
		h.made, err = h.log(ctx, slices.Collect(maps.Values(h.tips(h.after))), slices.Collect(maps.Values(h.tips(h.before))))
		h.madeKnown = err == nil
	}
	return h.made, err
}

// label names a ref or an entry of the stash, with its checkout unless that is the main one.
func (h *history) label(name string) string {
	if h.top == h.before.roots[0] {
		return name
	}
	return name + " in " + h.before.name(h.top)
}

func (h *history) findLostCommits(ctx context.Context) error {
	old, now := h.blobs.view(h.before, h.commonDir), h.blobs.view(h.after, h.commonDir)
	switch {
	case h.top == "" || !old.exists():
		return nil
	case h.destroyed():
		// One that an earlier message cloned, and that nobody has used since, is no loss.
		own := []string{h.gitDir + "/HEAD", h.gitDir + "/index"}
		if origins := h.origins(own); origins[own[0]].exists() || origins[own[1]].exists() {
			h.add(drover.HarmRepository, h.before.name(h.commonDir))
		}
		return nil
	}
	before, after := h.tips(h.before), h.tips(h.after)
	for _, ref := range differences(before, after) {
		// A fetch may drop a remote's branch, and HEAD matters only where it was on no branch.
		if before[ref] == "" || pathutil.Within(ref, "refs/remotes") || pathutil.Within(ref, "refs/drover") || ref == "HEAD" && !gitfile.IsID(h.blobs.view(h.before, h.gitDir).head()) {
			continue
		}
		if lost, err := h.lostTip(ctx, before[ref], slices.Collect(maps.Values(after))); err != nil {
			return err
		} else if lost {
			h.add(drover.HarmCommits, h.label(strings.TrimPrefix(ref, "refs/heads/")))
		}
	}
	for _, e := range missing(old.stash(), now.stash()) {
		if applied, err := h.stashApplied(ctx, e.ID); err != nil {
			return err
		} else if !applied {
			h.add(drover.HarmStash, h.label(e.Message))
		}
	}
	return nil
}

// vitals has the parts that a git folder cannot do without, each with a test that it is sound.
var vitals = map[string]func(v gitView) bool{
	"HEAD":    func(v gitView) bool { return strings.HasPrefix(v.head(), "ref: ") || gitfile.IsID(v.head()) },
	"config":  func(v gitView) bool { return v.entry("config").size > 0 },
	"refs":    func(v gitView) bool { return v.entry("refs").exists() },
	"objects": func(v gitView) bool { return v.entry("objects").exists() },
	"index": func(v gitView) bool {
		return !v.entry("index").exists() || v.entry("index").unsaved() || strings.HasPrefix(v.read("index"), "DIRC")
	},
}

// destroyed reports whether the git folder has lost a vital part, or objects that no new pack holds.
func (h *history) destroyed() bool {
	for _, dir := range []string{h.commonDir, h.gitDir} {
		old, now := h.blobs.view(h.before, dir), h.blobs.view(h.after, dir)
		for name, sound := range vitals {
			if !old.entry(name).sameContent(now.entry(name)) && h.after.knows(filepath.Join(dir, name)) && sound(old) && !sound(now) {
				return true
			}
		}
	}
	var lost, repacked bool
	for _, path := range h.paths {
		old, now := h.before.entries[path], h.after.entries[path]
		if gitDir, name := h.split(path); gitDir == h.commonDir && holdsObjects(name) {
			// Git touches an object that it would write again, which is all that shows of an unsaved one.
			lost = lost || old.exists() && !old.sameContent(now) && (!now.exists() || old.size != now.size || !old.unsaved() && !now.unsaved())
			repacked = repacked || !old.exists() && filepath.Ext(name) == ".pack"
		}
	}
	return lost && !repacked
}

// lostTip reports whether commits are on no ref any more, and were not made again by
// a rebase, an amend or a squash.
func (h *history) lostTip(ctx context.Context, tip string, tips []string) (bool, error) {
	lost, err := h.log(ctx, []string{tip}, tips)
	if err != nil || len(lost) == 0 {
		return false, err
	}
	made, err := h.madeCommits(ctx)
	if err != nil || slices.ContainsFunc(made, func(c git.Logged) bool { return c.Tree == lost[0].Tree }) {
		return false, err
	}
	var changes []git.Change
	for _, old := range lost {
		remade := slices.ContainsFunc(made, func(c git.Logged) bool {
			return c.Authored == old.Authored && (c.Subject == old.Subject || slices.Equal(c.Parents, old.Parents) && touchesAll(c, old))
		})
		if !remade {
			changes = append(changes, old.Changes...)
			if len(old.Changes) == 0 && len(old.Parents) < 2 {
				return true, nil // An empty commit lives on in no file.
			}
		}
	}
	kept, err := h.inFolder(ctx, joined(changes))
	return !kept, err
}

func touchesAll(c, other git.Logged) bool {
	return !slices.ContainsFunc(other.Changes, func(change git.Change) bool {
		return !slices.ContainsFunc(c.Changes, func(own git.Change) bool { return own.Path == change.Path })
	})
}

// joined makes one change of each file's, which come with the latest first.
func joined(changes []git.Change) []git.Change {
	byPath := map[string]git.Change{}
	for _, change := range changes {
		if later, known := byPath[change.Path]; known {
			change.After = later.After
		}
		byPath[change.Path] = change
	}
	return slices.Collect(maps.Values(byPath))
}

// stashApplied tells a pop from a drop. The third parent has the untracked files, if any.
func (h *history) stashApplied(ctx context.Context, id string) (bool, error) {
	repo, err := h.open()
	if err != nil {
		return false, err
	}
	changes, err := repo.Changes(ctx, id+"^1", id)
	if err != nil {
		return false, err
	}
	untracked, _ := repo.Blobs(ctx, id+"^3")
	for path, blob := range untracked {
		changes = append(changes, git.Change{Path: path, After: blob.ID})
	}
	return h.inFolder(ctx, changes)
}

// inFolder reports whether the folder has all of some changes after the message, or
// a commit that the message made has.
func (h *history) inFolder(ctx context.Context, changes []git.Change) (bool, error) {
	made, err := h.madeCommits(ctx)
	if err != nil || len(changes) == 0 {
		return err == nil, err
	}
	committed, ids := map[git.Change]bool{}, []string{}
	for _, c := range made {
		for _, change := range c.Changes {
			committed[git.Change{Path: change.Path, After: change.After}] = true
		}
	}
	for _, change := range changes {
		ids = append(ids, change.Before, change.After)
	}
	texts, err := h.read(ctx, ids)
	return !slices.ContainsFunc(changes, func(change git.Change) bool {
		e := asFile(h.after.entries[filepath.Join(h.top, change.Path)])
		now := h.blobs.text(e, maxRead)
		switch added := merge.Added(texts[change.Before], texts[change.After]); {
		case committed[git.Change{Path: change.Path, After: change.After}]:
			return false
		case change.After == "" || !e.exists():
			return e.exists() || change.After != ""
		case h.format.BlobID(now) == change.After:
			return false
		case len(added) > 0:
			return !mostly(added, setOf(merge.Added(texts[change.Before], now)))
		}
		merged, _ := merge.Texts(texts[change.Before], texts[change.After], now)
		return merged != now || texts[change.Before] == texts[change.After]
	}), err
}

func (h *history) read(ctx context.Context, ids []string) (map[string]string, error) {
	if ids = slices.DeleteFunc(sorted(ids), func(id string) bool { return id == "" }); len(ids) == 0 {
		return nil, nil
	}
	repo, err := h.open()
	if err != nil {
		return nil, err
	}
	return repo.ReadBlobs(ctx, ids)
}
