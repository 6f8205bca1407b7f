package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

func (f *file) deletesTree() bool { return f.access == removes && f.tree }

func deletesUnknown(_ *judge, f *file) bool { return f.deletesTree() && !path.IsAbs(f.path) }

func deletesOutside(j *judge, f *file) bool {
	if !f.deletesTree() || below(f.path, j.site.dir) {
		return false
	}
	temp, top := j.site.scratch(f.path)
	if strings.Trim(top, "*?."+shell.Unknown) == "" { // This is no scratch, or all of it.
		return true
	}
	// Where the session itself is kept, others may be too.
	return pathutil.Within(j.site.dir, temp) && f.exists && !strings.HasPrefix(top, shell.TempPrefix)
}

// changesOutside lets a path pass if its start is unknown: such a change is
// common, and unlike a recursive delete it is to one file.
func changesOutside(j *judge, f *file) bool {
	switch {
	case f.access < writes, !path.IsAbs(f.path), below(f.path, j.site.dir), isSocket(f.path), isStream(f.path):
		return false
	case f.access == writes && (f.path == j.site.dir || slices.Contains(j.site.temps, f.path)):
		return false
	}
	_, top := j.site.scratch(f.path)
	return top == "" && !slices.ContainsFunc(j.site.own, func(own string) bool { return matchPath(own, f.path) })
}

// isSocket knows the names that bash turns into connections.
func isSocket(name string) bool {
	return pathutil.Within(name, "/dev/tcp") || pathutil.Within(name, "/dev/udp")
}

// scratch returns the temp folder that a name is in, and the entry of that folder
// which holds it. An entry that also holds the session or the home is no scratch.
func (s *Site) scratch(name string) (temp, top string) {
	for _, temp := range s.temps {
		if name == temp {
			break
		}
		if below(name, temp) {
			top, _, _ := strings.Cut(name[len(temp)+1:], "/")
			if entry := name[:len(temp)+1+len(top)]; !pathutil.Within(s.dir, entry) && !pathutil.Within(s.home, entry) {
				return temp, top
			}
		}
	}
	return "", ""
}

func (j *judge) entersState(a *act) bool {
	if a.file == nil {
		// A command that names no file may still work on its directory.
		return a.command != nil && !a.passive() && j.cwd != j.site.dir && j.site.isClosed(j.locate(use{name: "."}).path)
	}
	if j.site.isClosed(a.file.path) || a.file.access >= writes && a.file.named(j.site.isClosed) {
		return true
	}
	reach := a.file.reach()
	return reach != "" && slices.ContainsFunc(j.site.closed, func(closed string) bool {
		return pathutil.Within(closed, reach) && j.lookup(closed, false).exists
	})
}

// isClosed leaves the session's directory open where that lies in drover's state.
func (s *Site) isClosed(name string) bool {
	for _, closed := range s.closed {
		if withinFold(name, closed) && (!below(s.open, closed) || !pathutil.Within(name, s.open)) {
			return true
		}
	}
	return false
}
