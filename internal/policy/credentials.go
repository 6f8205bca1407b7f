package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/credentials"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

func (j *judge) exposesCredentials(f *file) bool {
	if f.access == looks {
		return false
	}
	if f.named(j.site.isCredential) {
		return true
	}
	reach := f.reach()
	if reach == "" {
		return false
	}
	holds := func(name string) bool {
		return pathutil.Within(name, reach) && !j.site.isOpened(name) && j.lookup(name, false).exists
	}
	if home := j.site.home; home != "" && (pathutil.Within(home, reach) || pathutil.Within(reach, home)) {
		for _, name := range credentials.InHome {
			if holds(home + "/" + name) {
				return true
			}
		}
	}
	return slices.ContainsFunc(j.site.logins, holds)
}

func (s *Site) isOpened(name string) bool {
	return slices.ContainsFunc(s.opened, func(opened string) bool { return pathutil.Within(name, opened) })
}

func (s *Site) isCredential(name string) bool {
	if s.isOpened(name) {
		return false
	}
	holds := func(credential string) bool { return withinFold(name, credential) }
	if slices.ContainsFunc(s.logins, holds) || slices.ContainsFunc(credentials.System[:], holds) && !pathutil.Within(name, s.dir) {
		return true
	}
	if pathutil.Within(name, "/proc") && path.Base(name) == "environ" {
		return true
	}
	if name = s.inSomeHome(name); name == "" || isPublic(name) {
		return false
	}
	return slices.ContainsFunc(credentials.InHome, holds)
}

// inSomeHome returns a name as seen from the home that it is in, or "". A folder
// that is not known may be a home.
func (s *Site) inSomeHome(name string) string {
	if below(name, s.home) {
		return strings.TrimPrefix(name[len(s.home):], "/")
	}
	if !path.IsAbs(name) {
		_, rest, _ := strings.Cut(name, "/")
		return path.Clean(rest)
	}
	if pathutil.Within(name, s.dir) && s.dir != "/" {
		return ""
	}
	switch top, rest, _ := strings.Cut(name[1:], "/"); top {
	case "root":
		return rest
	case "home", "Users":
		_, rest, _ = strings.Cut(rest, "/")
		return rest
	}
	return ""
}

func isPublic(inHome string) bool {
	return strings.HasPrefix(inHome, ".ssh/") && strings.HasSuffix(inHome, ".pub") ||
		slices.Contains(credentials.PublicInHome[:], inHome)
}
