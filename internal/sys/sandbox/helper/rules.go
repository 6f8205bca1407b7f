package helper

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// Access is what a process can do at a path.
type Access int

const (
	// Hidden can be neither read nor written.
	Hidden Access = iota
	// Closed is a socket that cannot be connected to, or a folder of them.
	Closed
	// Readable cannot be written.
	Readable
	// Writable has no limits.
	Writable
)

// A Rule holds for a path and for all below it, up to the next rule.
type Rule struct {
	Path   Path
	Access Access
}

// A Path keeps its bytes in JSON, where a string would lose those that are not UTF-8.
type Path []byte

// Rules has the access at each path that a profile names. The root is always among them.
type Rules map[string]Access

// At returns the rule that holds for a path.
func (r Rules) At(name string) (from string, access Access) {
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if access, ok := r[name]; ok {
			return name, access
		}
	}
	return "/", r["/"]
}

// LowerIn returns a path in a folder that has less than an access, if there is one.
func (r Rules) LowerIn(dir string, access Access) (string, bool) {
	for name, there := range r {
		if there < access && name != dir && pathutil.Within(name, dir) {
			return name, true
		}
	}
	return "", false
}

// Sorted lists the rules, each folder before what it holds.
func (r Rules) Sorted() (list []Rule) {
	for _, name := range slices.Sorted(maps.Keys(r)) {
		list = append(list, Rule{Path(name), r[name]})
	}
	return list
}

// Guards returns the writable folders above each path that may not be written.
// They must stay in place, or the path could be moved away and made anew.
func (r Rules) Guards() (dirs []string) {
	for name, access := range r {
		for dir := filepath.Dir(name); dir != "/" && (access == Hidden || access == Readable); dir = filepath.Dir(dir) {
			if _, there := r.At(dir); there == Writable {
				dirs = append(dirs, dir)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}
