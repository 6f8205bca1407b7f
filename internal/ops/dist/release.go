package dist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/drover-sh/drover/internal/sys/version"
)

// A Release is a checkout, and what its commit says of it.
type Release struct {
	Root            string
	Version, Commit string
	// Time dates every file.
	Time time.Time
	// Contact is the committer's address, since a Debian package must have one.
	Contact string
	// NFPM is the program that makes the Debian packages. Without it there are only archives.
	NFPM string
}

// Describe gives a checkout the version that `go install` would. It asks git
// itself, because the toolchain stamps nothing in a linked worktree.
func Describe(root string) (Release, error) {
	var failure error
	git := func(args ...string) []string {
		out, err := output(root, nil, append([]string{"git"}, args...)...)
		if failure == nil {
			failure = err
		}
		return strings.Fields(out)
	}
	head := git("log", "-1", "--no-show-signature", "--format=%H %ct <%ce>")
	here, reachable := git("tag", "--points-at", "HEAD"), git("tag", "--merged", "HEAD")
	changes := git("status", "--porcelain", "--untracked-files=normal")
	if failure != nil {
		return Release{}, fmt.Errorf("a release is built from a git checkout: %w", failure)
	}
	seconds, err := strconv.ParseInt(head[1], 10, 64)
	r := Release{Root: root, Commit: head[0], Time: time.Unix(seconds, 0).UTC(), Contact: strings.Join(head[2:], " ")}
	if r.Version = highest(here); r.Version == "" {
		r.Version = module.PseudoVersion("", highest(reachable), r.Time, r.Commit[:12])
	}
	if len(changes) > 0 {
		r.Version += version.Dirty
	}
	return r, err
}

// highest is empty if no tag is a whole version, such as v1.2.3.
func highest(tags []string) string {
	tags = slices.DeleteFunc(tags, func(tag string) bool { return semver.Canonical(tag) != tag })
	return slices.MaxFunc(append(tags, ""), semver.Compare)
}

// number is the version as file names have it.
func (r Release) number() string { return strings.TrimPrefix(r.Version, "v") }
