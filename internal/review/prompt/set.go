// Package prompt writes what reviewers, judges and fixers are asked. The guidance is
// plain Markdown that a user can override. The frame around it, with the data and the
// format of the answer, is code, so that an override cannot break the protocol.
package prompt

import (
	"embed"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

//go:embed guidance
var builtIn embed.FS

// A Set has the user's own guidance, by the name of its file without ".md". A nil
// Set gives the built-in prompts.
type Set map[string]string

// Angles returns the built-in angles.
func Angles() []string {
	return []string{"correctness", "tests", "security", "api-contract", "concurrency", "docs", "simplicity"}
}

func roles() []string {
	return []string{string(drover.RoleReviewer), string(drover.RoleJudge), string(drover.RoleFixer)}
}

// HasAngle reports whether an angle is built in, or added by the user.
func (s Set) HasAngle(name string) bool {
	_, own := s[name]
	return own && !slices.Contains(roles(), name) || slices.Contains(Angles(), name)
}

func (s Set) guidance(name string) string {
	words, own := s[name]
	if !own {
		file, _ := builtIn.ReadFile("guidance/" + name + ".md") // An unknown angle has only what all share.
		words = string(file)
	}
	return strings.TrimSpace(words)
}
