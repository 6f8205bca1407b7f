package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuildingIsDescribed(t *testing.T) {
	const commit, pseudo = "0123456789abcdef0123456789abcdef01234567", "v0.1.1-0.20270102030405-0123456789ab"
	vcs := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: commit}}
	for name, c := range map[string]struct {
		stamped  Build
		module   string
		settings []debug.BuildSetting
		want     string
	}{
		"release":        {Build{Version: "v0.2.0", Commit: commit}, "(devel)", nil, "v0.2.0 (commit 0123456789ab, go1, os/arch)"},
		"packager":       {Build{Version: "v0.2.0"}, pseudo, vcs, "v0.2.0 (go1, os/arch)"},
		"tagged clone":   {Build{}, "v0.1.0", vcs, "v0.1.0 (commit 0123456789ab, go1, os/arch)"},
		"dirty clone":    {Build{}, "v0.1.0+dirty", vcs, "v0.1.0+dirty (commit 0123456789ab, go1, os/arch)"},
		"untagged clone": {Build{}, pseudo, vcs, pseudo + " (go1, os/arch)"},
		"module proxy":   {Build{}, "v0.1.0", nil, "v0.1.0 (go1, os/arch)"},
		"go run":         {Build{}, "(devel)", nil, "devel (commit not recorded, go1, os/arch)"},
	} {
		c.stamped.Go, c.stamped.Platform = "go1", "os/arch"
		got := c.stamped.completedBy(&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings})
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	rising := []string{
		"v0.0.0-20270101000000-ffffffffffff", "v0.0.0-20270102000000-000000000000", "v0.9.0-rc.1", "v0.9.0", "v0.9.0+dirty",
		"v0.9.1-0.20270103000000-0123456789ab", "v0.9.1-0.20270103000000-0123456789ab+dirty", "v0.9.1", "v0.10.0",
	}
	check := func(a, b string, want Order) {
		t.Helper()
		if got := Compare(a, b); got != want {
			t.Errorf("Compare(%q, %q) = %d, want %d", a, b, got, want)
		}
	}
	for i, older := range rising {
		for _, newer := range rising[i+1:] {
			check(older, newer, Older)
			check(newer, older, Newer)
		}
		check(older, Devel, Unordered)
		check(Devel, older, Unordered)
	}
	check("v0.9.0", "v0.9.0", Same)
	check("v0.9.0+dirty", "v0.9.0+dirty", Unordered)
	check(Devel, Devel, Unordered)
}
