package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// FindSelects reports whether find, from root, would act on a file or on one of the
// folders that lead to it. names are those folders and then the file, or "" for none.
// A test of something other than the name or the type counts as passed.
func FindSelects(expression []string, root string, names []string) bool {
	depth := func(option string, otherwise int) int {
		if i := slices.Index(expression, option); i >= 0 && i+1 < len(expression) {
			n, _ := strconv.Atoi(expression[i+1])
			return n
		}
		return otherwise
	}
	prints := !slices.ContainsFunc(expression, func(word string) bool { return Among(word, findActions) })
	root = strings.TrimSuffix(root, "/")
	for i, name := range names {
		if name == "" || i >= depth("-maxdepth", len(names)) {
			break
		}
		if i+1 < depth("-mindepth", 0) {
			continue
		}
		v := visit{rest: expression, path: root + "/" + path.Join(names[:i+1]...), folder: i+1 < len(names)}
		if passed := v.or(true); v.acted || passed && prints {
			return true
		} else if v.pruned {
			break
		}
	}
	return false
}

const findActions = "-delete -print -print0 -printf -exec -execdir -ok -okdir"

// A visit evaluates find's expression for one file. Its methods read on through what
// is not live, which is the part that a short circuit skips.
type visit struct {
	rest          []string
	path          string
	folder        bool
	depth         int
	acted, pruned bool
}

func (v *visit) next() (word string) {
	if len(v.rest) > 0 {
		word, v.rest = v.rest[0], v.rest[1:]
	}
	return word
}

func (v *visit) sees(words string) bool { return len(v.rest) > 0 && Among(v.rest[0], words) }

func (v *visit) or(live bool) bool {
	passed := v.and(live)
	for v.sees("-o -or") {
		v.next()
		passed = v.and(live && !passed) || passed
	}
	return passed
}

func (v *visit) and(live bool) bool {
	passed := true
	for len(v.rest) > 0 && !v.sees("-o -or )") {
		passed = v.test(live && passed) && passed
	}
	return passed
}

func (v *visit) test(live bool) bool {
	if v.depth++; v.depth > maxDepth {
		v.rest = nil
	}
	defer func() { v.depth-- }()
	switch word := v.next(); word {
	case "!", "-not":
		return !v.test(live)
	case "(":
		defer v.next()
		return v.or(live)
	case "-name", "-iname":
		return v.fits(word, path.Base(v.path))
	case "-path", "-ipath", "-wholename":
		return v.fits(word, v.path)
	case "-regex", "-iregex":
		return strings.Contains(v.next(), "git")
	case "-type":
		kinds := v.next()
		return v.folder && strings.Contains(kinds, "d") || !v.folder && strings.Contains(kinds, "f")
	case "-empty", "-false", "-xtype", "-lname":
		return false
	case "-prune":
		v.pruned = v.pruned || live
	default:
		v.acted = v.acted || live && Among(word, findActions)
		for Among(word, "-exec -execdir -ok -okdir") && len(v.rest) > 0 && !Among(v.next(), "; +") {
			continue
		}
	}
	return true
}

func (v *visit) fits(test, name string) bool {
	pattern := v.next()
	if strings.HasPrefix(test, "-i") {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	matched, _ := path.Match(pattern, name) // A broken pattern matches nothing.
	return matched || Match(pattern, name)
}
