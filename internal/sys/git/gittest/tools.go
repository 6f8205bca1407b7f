package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The versions of git that `make test-tools` installs.
const (
	Oldest = "2.30"
	Newest = "2.56"
)

// Program returns the path of one of those.
func Program(t testing.TB, version string) string {
	t.Helper()
	root, err := os.Getwd()
	for ; err == nil && root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	return Need(t, filepath.Join(root, ".tools", "git-"+version, "bin", "git"))
}

// Need returns the path of a program. Without it a test is skipped, or fails in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%v; .ci/run installs it", err)
	}
	return path
}
