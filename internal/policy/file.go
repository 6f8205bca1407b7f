package policy

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// An access is what is done to a file. Those from writes on change it.
type access int

const (
	// looks sees only names, sizes and the like.
	looks access = iota
	// mentions is an argument of a program whose ways are not known.
	mentions
	reads
	writes
	moves
	removes
)

// A use is a file as a call names it.
type use struct {
	name   string
	access access
	// tree is set if all that is under it is used too.
	tree bool
}

// A file is a use, found.
type file struct {
	use
	// path has no symlinks or dots. It may hold [shell.Unknown], and starts with
	// that if it is not absolute.
	path string
	// aliases are its names by way of each symlink that led to it.
	aliases []string
	exists  bool
}

// named reports whether any name of the file passes a test.
func (f *file) named(test func(string) bool) bool {
	return test(f.path) || slices.ContainsFunc(f.aliases, test)
}

// reach returns the folder anything in which the use may read or change, or "".
func (f *file) reach() string {
	if dir, _, vague := strings.Cut(f.path+"/", "/"+shell.Unknown+"/"); vague && f.access >= reads {
		return path.Clean(dir + "/")
	} else if f.tree && f.access >= reads {
		return f.path
	}
	return ""
}

// appendFiles adds what an argument names: itself, and what it matches as a glob.
func (j *judge) appendFiles(files []file, u use) []file {
	if u.name == "" || u.name == "-" || isStream(u.name) {
		return files
	}
	files = append(files, j.locate(u))
	if j.err == nil && shell.IsGlob(u.name) {
		for _, u.name = range j.glob(shell.Join(j.cwd, u.name)) {
			if f := j.locate(u); errors.Is(j.err, errLoop) {
				j.err = nil // It was not asked for by name, and leads nowhere.
			} else {
				files = append(files, f)
			}
		}
	}
	return files
}

func isStream(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	if descriptor, isOpen := strings.CutPrefix(device, "fd/"); isOpen {
		return ok && !strings.Contains(descriptor, "/")
	}
	return ok && shell.Among(device, "null zero full random urandom stdin stdout stderr tty")
}
