// Package merge compares and joins two edits of one text, line by line.
package merge

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// IsText reports whether content has lines to compare.
func IsText(content string) bool { return !strings.Contains(content, "\x00") }

// Texts returns base with the edits of both a and b. It fails where they change
// the same lines in different ways, or where the order of two edits is in doubt.
func Texts(base, a, b string) (merged string, ok bool) {
	switch {
	case a == base, a == b:
		return b, true
	case b == base:
		return a, true
	case !IsText(base) || !IsText(a) || !IsText(b):
		return "", false
	}
	ofA := edits(base, a)
	all := slices.Clone(ofA)
	for _, edit := range edits(base, b) {
		if slices.Contains(ofA, edit) {
			continue
		}
		if slices.ContainsFunc(ofA, func(other udiff.Edit) bool { return collide(edit, other) }) {
			return "", false
		}
		all = append(all, edit)
	}
	merged, err := udiff.Apply(base, all)
	return merged, err == nil
}

// Apart reports whether b leaves alone every line of base that a changes.
func Apart(base, a, b string) bool {
	ofB := edits(base, b)
	return !slices.ContainsFunc(edits(base, a), func(edit udiff.Edit) bool {
		return slices.ContainsFunc(ofB, func(other udiff.Edit) bool { return edit == other || collide(edit, other) })
	})
}

// Added returns the lines that text has more often than base, without their
// indentation. Blank ones are left out.
func Added(base, text string) (added []string) {
	old := map[string]int{}
	for line := range strings.Lines(base) {
		old[strings.TrimSpace(line)]++
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if old[line]--; old[line] < 0 && line != "" {
			added = append(added, line)
		}
	}
	return added
}

// edits joins those that touch, so that a changed line is one edit and not a
// deletion beside an insertion.
func edits(base, text string) (joined []udiff.Edit) {
	for _, edit := range udiff.Lines(base, text) {
		if last := len(joined) - 1; last >= 0 && joined[last].End == edit.Start {
			joined[last].End, joined[last].New = edit.End, joined[last].New+edit.New
		} else {
			joined = append(joined, edit)
		}
	}
	return joined
}

func collide(a, b udiff.Edit) bool {
	if a.Start > b.Start {
		a, b = b, a
	}
	// A last line without its newline would run into whatever follows.
	runsOn := a.End == b.Start && a.New != "" && !strings.HasSuffix(a.New, "\n")
	return a.Start == b.Start || b.Start < a.End || runsOn
}
