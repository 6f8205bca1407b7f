// Package testtool finds the programs that tests need, which `make test-tools` installs.
package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// SkipVariable is set to turn the failure of a test that cannot run here into a skip.
const SkipVariable = "ALLOW_SKIPS"

// Root is the module's folder. It is empty in a process that was started elsewhere.
var Root = findRoot()

func findRoot() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// What was installed without root goes on PATH, since git looks for some of it by itself.
func init() {
	for _, prefix := range []string{"debian", "conda"} {
		bin := filepath.Join(Path(prefix), "bin")
		if _, err := os.Stat(bin); err == nil && Root != "" && !strings.Contains(os.Getenv("PATH"), bin) {
			_ = os.Setenv("PATH", os.Getenv("PATH")+":"+bin) // Only an odd name fails.
		}
	}
}

// Path returns the full path of something in the folder of installed tools.
func Path(name string) string { return filepath.Join(Root, ".tools", name) }

// Need returns the full path of a program, or else of the first of its other names that exists.
func Need(t testing.TB, program string, others ...string) string {
	t.Helper()
	for _, name := range append([]string{program}, others...) {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	CannotRun(t, program+" is not installed, which `make test-tools` does")
	return ""
}

// CannotRun ends a test for want of something. It is a failure unless skips are
// allowed, since `go test` says nothing of a skip.
func CannotRun(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv(SkipVariable) == "" {
		t.Fatalf("%s; set %s=1 to skip the tests that cannot run here", reason, SkipVariable)
	}
	t.Skip(reason)
}
