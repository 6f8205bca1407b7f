// Package holdback is the one rule for what drover keeps out of a commit, a snapshot,
// a push and a prompt.
package holdback

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// MaxSize is that of the largest new file that is committed. Forges warn of larger ones.
const MaxSize = 50_000_000

// A Rule judges files. The zero value knows no secret's value, and holds back all else.
type Rule struct {
	Secrets []text.Secret
	// Allow has patterns of the paths for which the person has overruled it.
	Allow []string
}

// A File is a new or changed one, as it would be committed.
type File struct {
	Path string
	New  bool
	// Link is the target of a symbolic link.
	Link string
	Size int64
	// Content need not go on past [MaxSize].
	Content []byte
}

// A Fault is a reason to hold a file back, unless the repository has the like already.
type Fault struct {
	Reason drover.LeftOutReason
	Secret string
	// Evidence is one line of the secret. It is empty if the file as a whole is at fault.
	Evidence string
}

// Allows reports whether a pattern matches a path, or a folder above it.
func (r Rule) Allows(name string) bool {
	for name = path.Clean(name); name != "." && name != "/"; name = path.Dir(name) {
		if slices.ContainsFunc(r.Allow, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // The config has refused a bad one.
			return matches || pattern == name
		}) {
			return true
		}
	}
	return false
}

// Faults returns all that is wrong with a file, the gravest first.
func (r Rule) Faults(f File) []Fault {
	switch {
	case r.Allows(f.Path):
		return nil
	case f.Link != "" && (path.IsAbs(f.Link) || !filepath.IsLocal(path.Join(path.Dir(f.Path), f.Link))):
		return []Fault{{Reason: drover.LeftOutLink}}
	case f.Link != "":
		return nil
	}
	faults := r.secretsIn(f.Content)
	switch {
	case !f.New:
	case IsEnvFile(f.Path):
		faults = append(faults, Fault{Reason: drover.LeftOutSecret})
	case slices.Contains([]string{".p12", ".pfx"}, strings.ToLower(path.Ext(f.Path))):
		faults = append(faults, Fault{Reason: drover.LeftOutPrivateKey})
	case f.Size > MaxSize:
		faults = append(faults, Fault{Reason: drover.LeftOutLarge})
	}
	return faults
}

// IsEnvFile reports whether a path is that of a file such as .env, and not of a template for one.
func IsEnvFile(name string) bool {
	parts := strings.Split(strings.ToLower(path.Base(name)), ".")
	named := len(parts) > 1 && (parts[0] == "" && parts[1] == "env" || parts[len(parts)-1] == "env")
	return named && !slices.ContainsFunc([]string{"example", "sample", "template", "tmpl", "tpl", "dist", "default", "schema"}, func(word string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, word) })
	})
}
