package gittest

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/testtool"
)

// The versions of git that `make test-tools` installs.
const (
	Oldest = "2.30"
	Newest = "2.56"
)

// Program returns the path of one of those.
func Program(t testing.TB, version string) string {
	t.Helper()
	return testtool.Need(t, testtool.Path("git-"+version+"/bin/git"))
}
