// Package pathutil compares and joins paths without looking at the disk.
package pathutil

import (
	"path/filepath"
	"strings"
)

// Within reports whether name is dir or lies under it. Both must be clean, and
// nothing is within "".
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// From returns the path that name means to a program in dir. An absolute name
// stays as it is written.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Convert turns a list of strings into byte slices, or back. Paths and arguments
// travel in JSON as bytes, since a JSON string would lose what is not UTF-8.
func Convert[To, From ~string | ~[]byte](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
