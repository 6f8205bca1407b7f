package gitfile

import (
	"path"
	"slices"
	"strings"
)

// Ignore has the patterns that apply in a folder, with the strongest last.
type Ignore []pattern

type pattern struct {
	// dir is the folder of the file that has the pattern, with a slash at its end.
	dir   string
	parts []string
	// An anchored pattern matches from dir, and any other matches a name at any depth.
	anchored, negated, onlyFolders bool
}

// With adds the patterns of a .gitignore in dir, which is absolute.
func (ig Ignore) With(dir, content string) Ignore {
	ig = slices.Clip(ig)
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{dir: strings.TrimSuffix(dir, "/") + "/"}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.onlyFolders = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		ig = append(ig, p)
	}
	return ig
}

// Matches reports whether an absolute path is ignored by itself. The caller knows
// whether a folder above it is.
func (ig Ignore) Matches(file string, isFolder bool) bool {
	name := path.Base(file)
	for _, p := range slices.Backward(ig) {
		switch {
		case p.onlyFolders && !isFolder:
		case !p.anchored && matchName(p.parts[0], name),
			p.anchored && matchParts(p.parts, strings.Split(strings.TrimPrefix(file, p.dir), "/")):
			return !p.negated
		}
	}
	return false
}

// matchName takes the two commonest forms without the cost of a glob.
func matchName(glob, name string) bool {
	if end, starred := strings.CutPrefix(glob, "*"); !strings.ContainsAny(end, `*?[\`) {
		return name == end || starred && strings.HasSuffix(name, end)
	}
	matched, _ := path.Match(glob, name) // To git, too, a bad pattern matches nothing.
	return matched
}

// matchParts goes back only to the latest **, so that no pattern takes long.
func matchParts(globs, names []string) bool {
	g, starAt, starTook := 0, -1, 0
	for n := 0; n < len(names); {
		switch {
		case g < len(globs) && globs[g] == "**":
			if g++; g == len(globs) {
				return true
			}
			starAt, starTook = g, n
		case g < len(globs) && matchName(globs[g], names[n]):
			g, n = g+1, n+1
		case starAt >= 0:
			starTook++
			g, n = starAt, starTook
		default:
			return false
		}
	}
	return g == len(globs)
}
