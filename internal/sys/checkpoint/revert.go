package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/drover-sh/drover/internal/sys/merge"
)

// A reversal works out what a folder becomes if the changes from one snapshot to
// another are made in it as it is now. It changes nothing on the disk.
type reversal struct {
	blobs *blobs
	layout
	from, to, now, next snapshot
	// collisions has what was changed again since from. In next, that has given way.
	collisions []string
	// left has what cannot be reverted, since the content on one side is not saved.
	left []string
}

func (b *blobs) revert(from, to, now snapshot) *reversal {
	r := &reversal{blobs: b, layout: b.layoutOf(to, from, now), from: from, to: to, now: now, next: now.clone()}
	paths := changed(from, to)
	for _, path := range paths {
		if r.isWork(path) {
			r.revertPath(path, derived(path, from.entries[path]) || derived(path, to.entries[path]))
		} else if r.gitDirs[path] {
			r.revertPath(path, false)
		}
	}
	for _, gitDir := range r.touched(paths) {
		r.revertGitDir(gitDir, paths)
	}
	r.mendFolders()
	return r
}

// replay is revert for an undo that was cut off, where each file is either as it
// was or as it is to be, and none needs a merge.
func (b *blobs) replay(from, to, now snapshot) *reversal {
	r := &reversal{blobs: b, from: from, to: to, now: now, next: now.clone()}
	for _, path := range changed(from, to) {
		if e := now.entries[path]; !e.same(to.entries[path]) && now.knows(path) {
			// A crash can leave a file gone or empty, and a folder with other rights.
			if !e.sameContent(from.entries[path]) && e.isFile() && e.size > 0 {
				r.collide(path)
			}
			r.next.set(path, to.entries[path])
		}
	}
	r.mendFolders()
	return r
}

func (r *reversal) collide(path string) { r.collisions = append(r.collisions, r.now.name(path)) }

// revertPath leaves a path that yields as it is, if that was changed again.
func (r *reversal) revertPath(path string, yields bool) {
	from, to, now := r.from.entries[path], r.to.entries[path], r.now.entries[path]
	next := to
	switch {
	case now.same(to):
		return
	case now.sameContent(to), from.sameContent(to) && now.kind == from.kind:
		// Only the rights are left to revert.
		if next = now; now.perm == from.perm {
			next.perm = to.perm
		}
	case !r.now.knows(path), to.unsaved(), to.kind == special, now.unsaved() && (yields || !to.exists() || now.opaque() && to.isFolder()):
		if !yields {
			r.left = append(r.left, r.now.name(path))
		}
		return
	case now.same(from):
	case yields, from.sameContent(to):
		return
	default:
		var merged bool
		if next, merged = r.mergeFile(from, to, now); !merged {
			r.collide(path)
			next = to
		}
	}
	r.next.set(path, next)
}

func (r *reversal) mergeFile(from, to, now entry) (merged entry, ok bool) {
	if from.kind != file || to.kind != file || now.kind != file {
		return entry{}, false
	}
	if merged = to; now.perm != from.perm {
		merged.perm = now.perm
	}
	if now.sameContent(from) {
		return merged, true
	}
	if from.unsaved() || now.unsaved() || max(from.size, to.size, now.size) > maxRead {
		return entry{}, false
	}
	content, ok := merge.Texts(r.blobs.text(from, maxRead), r.blobs.text(to, maxRead), r.blobs.text(now, maxRead))
	return r.withContent(merged, content), ok
}

// withContent returns a file that is like another, or a new one, but for its content.
func (r *reversal) withContent(like entry, content string) entry {
	e := entry{kind: file, perm: 0o644, ignored: like.ignored, size: int64(len(content))}
	if like.kind == file {
		e.perm = like.perm
	}
	var err error
	if e.sum, err = r.blobs.addBytes([]byte(content)); r.blobs.err == nil {
		r.blobs.err = err
	}
	return e
}

// mendFolders gives all that is in next a folder to be in. One that would go stays
// for what has been put into it since.
func (r *reversal) mendFolders() {
	for _, path := range slices.Sorted(maps.Keys(r.next.entries)) {
		for r.next.entries[path].exists() && !slices.Contains(r.next.roots, path) {
			dir := filepath.Dir(path)
			next, now := r.next.entries[dir], r.now.entries[dir]
			if next.isFolder() {
				break
			}
			if next.exists() {
				r.collide(dir)
			}
			switch {
			case next.exists() && now.isFolder():
				// The file that is put back takes the place of the folder.
				for _, inside := range r.next.under(dir) {
					delete(r.next.entries, inside)
				}
			case now.isFolder():
				r.next.set(dir, now)
			case r.to.entries[dir].isFolder():
				r.next.set(dir, r.to.entries[dir])
			default:
				r.next.set(dir, entry{kind: folder, perm: 0o755})
			}
			path = dir
		}
	}
}
