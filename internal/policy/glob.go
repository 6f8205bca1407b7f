package policy

import (
	"path"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// maxListed is how many names the globs of one call are tried on. Beyond that, a
// glob is judged by its own text alone.
const maxListed = 5000

// glob returns the names that an absolute pattern matches now.
func (j *judge) glob(pattern string) []string {
	if !path.IsAbs(pattern) {
		return nil
	}
	found := []string{""}
	for segment := range strings.SplitSeq(pattern[1:], "/") {
		if len(found) == 0 || !j.spend(len(found)*(1+len(found[0])/64)) {
			return nil
		}
		var next []string
		for _, dir := range found {
			if shell.IsGlob(segment) {
				next = j.appendMatches(next, dir, segment)
			} else {
				next = append(next, dir+"/"+segment)
			}
		}
		found = next
	}
	return found
}

func (j *judge) appendMatches(matches []string, dir, segment string) []string {
	if j.listed >= maxListed || !shell.Known(dir) || !j.spend(lookupCost) {
		return matches
	}
	var names []string
	names, j.err = j.world.List(dir+"/", maxListed-j.listed)
	j.listed += 1 + len(names)
	j.spend(len(names) * len(segment) / 8)
	for _, name := range names {
		if j.err == nil && (name[0] != '.' || segment[0] == '.' || j.dotGlob) && matchSegment(segment, name) {
			matches = append(matches, dir+"/"+name)
		}
	}
	return matches
}

// matchSegment also takes a pattern for itself, as in app/[id]/page.tsx.
func matchSegment(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // A broken pattern matches nothing.
	return matched || pattern == name
}

// matchPath reports whether name is, or lies under, something that a pattern matches.
func matchPath(pattern, name string) bool {
	want, got := segments(pattern), segments(name)
	w, g, star, resume := 0, 0, -1, 0
	for w < len(want) {
		switch {
		case want[w] == "**":
			star, resume = w, g
			w++
		case g < len(got) && matchSegment(want[w], got[g]):
			w++
			g++
		case star >= 0 && resume < len(got):
			resume++
			w, g = star+1, resume
		default:
			return false
		}
	}
	return true
}

func segments(name string) []string {
	return strings.FieldsFunc(name, func(c rune) bool { return c == '/' })
}
