// Package diff reads the patches that git prints.
package diff

import (
	"slices"
	"strings"
)

// A Diff is a parsed patch.
type Diff struct {
	Files []File

	// sections hold every byte of the patch, in order.
	sections []section
}

// A File is what a patch does to one file.
type File struct {
	// Path is the new path, or the last path of a deleted file.
	Path string
	// OldPath is set only if the file was renamed or copied.
	OldPath        string
	Binary         bool
	Added, Removed int
	// OldMode and NewMode are as git writes them, and set only if they differ. A new file has no OldMode, and a deleted one no NewMode.
	OldMode, NewMode string
}

// A section is a header and its hunks. A file that becomes a symbolic link has
// two, and text before the first file is one without a path.
type section struct {
	File
	text, header string
	hunks        []hunk
}

type hunk struct {
	text, body string
	// old and new are the numbers that the first line has on each side, or would have.
	old, new int
	newLines int
	heading  string // what follows the numbers, such as the name of a function
}

// Paths returns the path of each file, in the order of the patch.
func (d Diff) Paths() []string {
	var paths []string
	for _, file := range d.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// Hunks returns the part of the patch that is about a file, without its headers.
func (d Diff) Hunks(path string) string {
	var hunks strings.Builder
	for _, s := range d.sections {
		if s.Path == path {
			hunks.WriteString(strings.TrimPrefix(s.text, s.header))
		}
	}
	return hunks.String()
}

// Shows reports whether a line of the new file is in a hunk, changed or not.
func (d Diff) Shows(path string, line int) bool {
	return slices.ContainsFunc(d.sections, func(s section) bool {
		return s.Path == path && slices.ContainsFunc(s.hunks, func(h hunk) bool {
			return line >= h.new && line-h.new < h.newLines
		})
	})
}

// sides says how many lines of the old and of the new file a line of a hunk stands for.
func sides(line string) (inOld, inNew int) {
	switch {
	case strings.HasPrefix(line, "-"):
		return 1, 0
	case strings.HasPrefix(line, "+"):
		return 0, 1
	case strings.HasPrefix(line, " "), line == "\n":
		return 1, 1
	}
	return 0, 0
}
