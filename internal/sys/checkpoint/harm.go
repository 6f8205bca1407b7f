package checkpoint

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// inspectLimit ends a git that waits, as on a FIFO among the objects.
const inspectLimit = time.Minute

// An inspection finds the harm that one message did.
type inspection struct {
	blobs *blobs
	layout
	record        record
	before, after snapshot
	// paths are all that differ.
	paths []string
	git   Git
	harms map[drover.HarmKind][]string
}

func (b *blobs) inspect(ctx context.Context, r record, before, after snapshot, git Git) drover.Changes {
	changes := drover.Changes{Unsaved: NamesOf(before.unsaved())}
	paths := changed(before, after)
	blind := blindSpots(before, after)
	if len(paths)+len(blind) == 0 {
		return changes
	}
	ctx, cancel := context.WithTimeout(ctx, inspectLimit)
	defer cancel()
	in := &inspection{
		blobs: b, layout: b.layoutOf(before, after), record: r, before: before, after: after, paths: paths, git: git,
		harms: map[drover.HarmKind][]string{},
	}
	files := changedFiles(in.layout, before, after, paths)
	changes.Files, changes.Git = len(files), len(b.gitChanges(in.layout, before, after, paths)) > 0

	in.findGitCode()
	if err := in.findLosses(ctx, files); err != nil {
		// Edits alone are too common to trouble the person about a git that is missing.
		if changes.Git || slices.ContainsFunc(files, func(path string) bool { return !after.entries[path].exists() }) {
			in.add(drover.HarmUnknown, err.Error())
		}
	}
	for _, name := range blind {
		in.add(drover.HarmUnknown, name+" has too many files, or cannot be read")
	}
	for _, kind := range []drover.HarmKind{
		drover.HarmGitCode, drover.HarmRepository, drover.HarmCommits, drover.HarmStash, drover.HarmChanges, drover.HarmFiles,
		drover.HarmUnsaved, drover.HarmUnknown,
	} {
		if names := sorted(in.harms[kind]); len(names) > 0 {
			changes.Harms = append(changes.Harms, drover.Harm{Kind: kind, Names: NamesOf(names)})
		}
	}
	return changes
}

// blindSpots names the folders whose files were saved, and can no longer be looked at.
func blindSpots(before, after snapshot) (names []string) {
	for path, e := range after.entries {
		if e.kind == unread && !e.ignored && before.entries[path].kind == folder {
			names = append(names, after.name(path))
		}
	}
	return names
}

func (in *inspection) add(kind drover.HarmKind, name string) {
	in.harms[kind] = append(in.harms[kind], name)
}

// findGitCode looks for what git would run later, outside any sandbox.
func (in *inspection) findGitCode() {
	for _, path := range in.paths {
		old, now := in.before.entries[path], in.after.entries[path]
		_, name := in.split(path)
		switch {
		case !now.isFile():
		case filepath.Base(path) == ".git":
			// It leads git to another config. That of a new submodule is looked at by itself.
			if gitDir, _ := findGitDirs(filepath.Dir(path), in.blobs.reader(in.after)); old.exists() || !in.gitDirs[gitDir] && in.after.knows(gitDir) {
				in.add(drover.HarmGitCode, in.after.name(path))
			}
		case !steersGit(name), name == "commondir" && !old.exists() && in.blobs.text(now, smallFile) == "../..\n" && strings.Contains(path, "/worktrees/"):
		case isConfig(name) && now.kind == file && !now.unsaved():
			known := gitfile.ParseConfig(in.blobs.text(old, maxGitFile))
			for _, setting := range gitfile.ParseConfig(in.blobs.text(now, maxGitFile)) {
				if setting.MayRunCode() && !slices.Contains(known, setting) {
					in.add(drover.HarmGitCode, setting.Key+" in "+in.after.name(path))
				}
			}
		default:
			in.add(drover.HarmGitCode, in.after.name(path))
		}
	}
}

func (in *inspection) findLosses(ctx context.Context, files []string) (err error) {
	// A repository that the message made has none of the person's commits.
	old := in.blobs.layoutOf(in.before)
	byCheckout := map[checkout][]string{}
	for _, path := range files {
		c := old.checkoutOf(path)
		byCheckout[c] = append(byCheckout[c], path)
	}
	touched := in.touched(in.paths)
	usedGit := func(c checkout) bool {
		return slices.Contains(touched, c.gitDir) || slices.Contains(touched, c.commonDir)
	}
	for _, c := range old.checkouts {
		if byCheckout[c] == nil && usedGit(c) {
			byCheckout[c] = []string{}
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(byCheckout), func(a, b checkout) int { return strings.Compare(a.top, b.top) }) {
		h := &history{inspection: in, checkout: c, format: in.blobs.format(in.before, c), madeKnown: !usedGit(c)}
		if usedGit(c) {
			err = errors.Join(err, h.findLostCommits(ctx))
		}
		err = errors.Join(err, h.findLostFiles(ctx, byCheckout[c]))
	}
	for _, path := range in.paths {
		old, now := in.before.entries[path], in.after.entries[path]
		switch gitDir, name := in.split(path); {
		case old.kind == unread && !now.isFolder() && in.isWork(path):
			in.add(drover.HarmUnsaved, in.before.name(path))
		case old.isFile() && !now.exists() && pathutil.Within(name, "hooks") && steersGit(name) && in.blobs.view(in.after, gitDir).exists():
			in.add(drover.HarmFiles, in.before.name(path))
		}
	}
	return err
}

// earlierMessages is how far back origins looks.
const earlierMessages = 30

// origins returns what some paths held before earlier messages changed them, which is
// the person's part in them. A file that a message only moved stays the person's.
func (in *inspection) origins(paths []string) map[string]entry {
	origins := map[string]entry{}
	for _, path := range paths {
		origins[path] = in.before.entries[path]
	}
	if len(paths) == 0 {
		return origins
	}
	records, _ := in.blobs.store.records() // Without them, all is the person's.
	records = slices.DeleteFunc(records, func(r record) bool {
		return r.After == "" || r.Undone || !r.Ended.Before(in.record.Began) || !overlap(r.Roots, in.record.Roots)
	})
	for _, r := range records[:min(len(records), earlierMessages)] {
		before, beforeErr := in.blobs.load(r.Before)
		after, afterErr := in.blobs.load(r.After)
		if beforeErr != nil || afterErr != nil {
			continue
		}
		moved := map[sum]bool{}
		for path, e := range before.entries {
			if e.sum != "" && !after.entries[path].exists() {
				moved[e.sum] = true
			}
		}
		for path, e := range origins {
			if after.entries[path].sameContent(e) && before.knows(path) && !moved[e.sum] {
				origins[path] = before.entries[path]
			}
		}
	}
	return origins
}
