package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A snapshot is a folder at one moment, with its git folder as plain files.
type snapshot struct {
	// roots has the work tree, and then its git folder if that is elsewhere.
	roots []string
	// entries has the absolute path of all that is in them.
	entries map[string]entry
}

// An entry is what is at one path. The zero value is nothing.
type entry struct {
	kind kind
	perm fs.FileMode
	// ignored is set if git neither tracks it nor offers to.
	ignored bool
	// These are zero for a folder.
	size, modTime int64
	// stamp changes whenever the file may have. It is zero if that is not certain.
	stamp uint64
	// sum names the content or a link's target. It is empty if that is not saved.
	sum sum
}

// A kind is stored as its letter.
type kind byte

const (
	absent  kind = 0
	file    kind = 'f'
	link    kind = 'l'
	special kind = 's'
	folder  kind = 'd'
	// cache is a folder that tools make again, and unread one that there was no room
	// or no right to look into. A snapshot knows nothing of what is in either.
	cache  kind = 'c'
	unread kind = 'u'
)

func (e entry) exists() bool   { return e.kind != absent }
func (e entry) isFolder() bool { return e.kind == folder || e.opaque() }
func (e entry) opaque() bool   { return e.kind == cache || e.kind == unread }

// isFile is true of a link too, as it is to git.
func (e entry) isFile() bool { return e.kind == file || e.kind == link }

// unsaved reports whether the entry stands for content that the store lacks.
func (e entry) unsaved() bool { return e.opaque() || e.isFile() && e.sum == "" }

func (e entry) same(other entry) bool { return e.perm == other.perm && e.sameContent(other) }

func (e entry) sameContent(other entry) bool {
	switch {
	case e.isFolder() && other.isFolder():
		return true
	case e.kind != other.kind:
		return false
	case e.sum != "" && other.sum != "":
		return e.sum == other.sum
	}
	return e.size == other.size && e.modTime == other.modTime
}

func (s snapshot) clone() snapshot { return snapshot{s.roots, maps.Clone(s.entries)} }

func (s snapshot) set(path string, e entry) {
	if e.exists() {
		s.entries[path] = e
	} else {
		delete(s.entries, path)
	}
}

// knows reports whether the snapshot can say what was at a path, or that nothing was.
func (s snapshot) knows(path string) bool {
	if s.entries[path].exists() {
		return true
	}
	for ; path != "/"; path = filepath.Dir(path) {
		if e := s.entries[filepath.Dir(path)]; e.exists() {
			return !e.opaque()
		}
	}
	return true
}

// under lists the paths in a folder, at any depth.
func (s snapshot) under(dir string) (paths []string) {
	for path := range s.entries {
		if path != dir && pathutil.Within(path, dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

// name is a path as people see it.
func (s snapshot) name(path string) string {
	if rel, err := filepath.Rel(s.roots[0], path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// unsaved lists what a person could miss in the snapshot, in order.
func (s snapshot) unsaved() (names []string) {
	for path, e := range s.entries {
		if e.unsaved() && e.kind != cache && !derived(path, e) {
			names = append(names, s.name(path))
		}
	}
	slices.Sort(names)
	return names
}

// changed lists the paths at which two snapshots are known to differ, with each
// folder before what is in it.
func changed(a, b snapshot) (paths []string) {
	for path, e := range a.entries {
		if !e.same(b.entries[path]) && b.knows(path) {
			paths = append(paths, path)
		}
	}
	for path := range b.entries {
		if !a.entries[path].exists() && a.knows(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// usualEntry is about how many bytes an entry takes, besides its root.
const usualEntry = 160

// encode writes the roots and then the entries. Each ends with its path and a NUL,
// which is the one byte that no path holds.
func (s snapshot) encode() []byte {
	data := fmt.Appendf(make([]byte, 0, len(s.entries)*(usualEntry+len(s.roots[0]))), "%d\x00%s\x00", len(s.roots), strings.Join(s.roots, "\x00"))
	for _, path := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[path]
		data = append(strconv.AppendBool(append(data, byte(e.kind)), e.ignored), ' ')
		for _, n := range []uint64{uint64(e.perm), uint64(e.size), uint64(e.modTime), e.stamp} {
			data = append(strconv.AppendUint(data, n, 16), ' ')
		}
		data = append(append(append(append(data, e.sum...), ' '), path...), 0)
	}
	return data
}

var errDamaged = errors.New("a checkpoint is damaged")

func decode(data []byte) (snapshot, error) {
	records := strings.Split(string(bytes.TrimSuffix(data, []byte{0})), "\x00")
	roots, err := strconv.Atoi(records[0])
	if err != nil || roots < 1 || roots >= len(records) {
		return snapshot{}, errDamaged
	}
	s := snapshot{roots: records[1 : 1+roots], entries: make(map[string]entry, len(records))}
	for _, record := range records[1+roots:] {
		var fields [6]string
		for i := range fields {
			fields[i], record, _ = strings.Cut(record, " ")
		}
		if record == "" || fields[0] == "" {
			return snapshot{}, errDamaged
		}
		var n [4]uint64
		for i := range n {
			if n[i], err = strconv.ParseUint(fields[1+i], 16, 64); err != nil {
				return snapshot{}, errDamaged
			}
		}
		s.entries[record] = entry{
			kind: kind(fields[0][0]), ignored: fields[0][1:] == "true",
			perm: fs.FileMode(n[0]), size: int64(n[1]), modTime: int64(n[2]), stamp: n[3], sum: sum(fields[5]),
		}
	}
	return s, nil
}
