// Package version names this build, and orders it among others.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/mod/semver"
)

const (
	// Devel is the version of a build that knows nothing of its source.
	Devel = "devel"
	// Dirty ends the version of a build with changes that were not committed.
	Dirty = "+dirty"
	// Header carries the daemon's version in its responses.
	Header = "Drover-Version"
)

// A release sets these with the linker's -X. They outrank the toolchain's stamps,
// which it makes only in a plain clone.
var stampedVersion, stampedCommit string

// LinkerFlags returns the -ldflags that give a build its version and commit.
func LinkerFlags(version, commit string) string {
	const flag = "-X github.com/drover-sh/drover/internal/sys/version."
	return flag + "stampedVersion=" + version + " " + flag + "stampedCommit=" + commit
}

// A Build says what a binary was made from.
type Build struct {
	// Version is a tag or a Go pseudo-version, perhaps with [Dirty], or else [Devel].
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// This returns the running build.
func This() Build { return this() }

var this = sync.OnceValue(func() Build {
	build := Build{Version: stampedVersion, Commit: stampedCommit, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, _ := debug.ReadBuildInfo()
	return build.completedBy(cmp.Or(info, &debug.BuildInfo{}))
})

// String returns the running build's version.
func String() string { return This().Version }

func (b Build) completedBy(info *debug.BuildInfo) Build {
	if b.Version != "" {
		return b
	}
	if b.Version = info.Main.Version; !semver.IsValid(b.Version) {
		b.Version = Devel
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}

// String begins with the version, for scripts, and goes on for bug reports.
func (b Build) String() string {
	facts := []string{b.Go, b.Platform}
	short := b.Commit[:min(len(b.Commit), 12)]
	switch {
	case !strings.Contains(b.Version, short):
		facts = append([]string{"commit " + short}, facts...)
	case b.Version == Devel:
		facts = append([]string{"commit not recorded"}, facts...)
	}
	return b.Version + " (" + strings.Join(facts, ", ") + ")"
}

// An Order says how one version stands to another.
type Order int

// The orders. Builds that are Unordered may differ in any way.
const (
	Unordered Order = iota
	Older
	Same
	Newer
)

// Compare says how a stands to b. Uncommitted changes come after their commit.
func Compare(a, b string) Order {
	if !semver.IsValid(a) || !semver.IsValid(b) {
		return Unordered
	}
	aDirty, bDirty := strings.HasSuffix(a, Dirty), strings.HasSuffix(b, Dirty)
	switch sign := semver.Compare(a, b); {
	case sign < 0:
		return Older
	case sign > 0:
		return Newer
	case aDirty && bDirty:
		return Unordered
	case aDirty:
		return Newer
	case bDirty:
		return Older
	}
	return Same
}
