package policy

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A PathPattern matches files, and everything in the folders that it matches.
type PathPattern struct {
	// base is the part before the first wildcard, and rest the remainder.
	base, rest string
}

// ParsePath reads a glob. It returns one pattern for each choice in its braces.
func ParsePath(glob string) ([]PathPattern, error) {
	if rest, ok := strings.CutPrefix(glob, "$HOME"); ok {
		glob = "~" + rest
	}
	if before, rest, ok := strings.Cut(glob, "{"); ok && !strings.HasSuffix(before, "$") {
		return parseChoices(before, rest)
	}
	parts := strings.Split(glob, "/")
	switch {
	case strings.HasPrefix(glob, "$"), strings.Contains(glob, "${"):
		return nil, errors.New("variables are not expanded; write the path out, or start it with ~/")
	case parts[0] != "~" && strings.HasPrefix(glob, "~"):
		return nil, errors.New("only ~/ stands for a home; write the path out")
	case strings.HasPrefix(glob, "!"):
		return nil, errors.New("a pattern cannot be negated; put a rule for the exception first")
	}
	wild := slices.IndexFunc(parts, shell.IsGlob)
	if wild < 0 {
		return []PathPattern{{base: glob}}, nil
	}
	for _, part := range parts[wild:] {
		if _, err := path.Match(part, ""); err != nil {
			return nil, errors.New("a [ is not closed; add the ], or write \\[")
		} else if part == ".." || part != "**" && strings.Contains(part, "**") {
			return nil, errors.New("** must stand alone between slashes, with no .. after it, as in **/*.pem")
		}
	}
	return []PathPattern{{strings.Join(append(parts[:wild:wild], "."), "/"), path.Join(parts[wild:]...)}}, nil
}

func parseChoices(before, rest string) (patterns []PathPattern, err error) {
	choices, after, closed := strings.Cut(rest, "}")
	if !closed || strings.Contains(choices, "{") {
		return nil, errors.New("braces must be closed and not nested, as in *.{pem,key}")
	}
	for choice := range strings.SplitSeq(choices, ",") {
		more, err := ParsePath(before + choice + after)
		if err != nil {
			return nil, err
		}
		if patterns = append(patterns, more...); len(patterns) > 256 {
			return nil, errors.New("its braces make too many choices; use a wildcard")
		}
	}
	return patterns, nil
}

func (p PathPattern) matches(j *judge, f *file, allows bool) bool {
	spelled := shell.Join(j.site.dir, j.site.expandHome(p.base))
	base := path.Clean(spelled)
	under := func(name string) bool { return pathutil.Within(name, base) && matchPath(p.rest, name[len(base):]) }
	if allows {
		// In the session's directory, a symlink may be the agent's own work.
		if !pathutil.Within(base, j.site.dir) {
			base = j.locate(use{name: spelled}).path
		}
		return under(f.path)
	}
	if f.named(under) {
		return true
	}
	found := j.locate(use{name: spelled})
	base = found.path
	// To delete or move a folder is to do that to all in it.
	carriedAlong := f.access >= moves && f.tree && found.exists && (p.rest == "" || p.rest == "**") && pathutil.Within(base, f.path)
	return carriedAlong || f.named(under)
}
