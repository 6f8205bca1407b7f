// Package e2e_test runs the built binary as a user would: against the pinned
// agent CLIs with a scripted model API, and against the built-in scripted agent.
package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/drover-sh/drover/e2e/sandbox"
)

// binaryVariable hands the binary to the tests inside their namespace.
const binaryVariable = "DROVER_E2E_BINARY"

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	if os.Getenv(binaryVariable) == "" {
		dir, err := os.MkdirTemp("", "drover-e2e-")
		if err == nil {
			defer os.RemoveAll(dir)
			err = build(filepath.Join(dir, "drover"))
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "cannot build drover:", err)
			return 1
		}
	}
	return sandbox.Main(m)
}

// build gives the binary the race detector if the tests have it.
func build(path string) error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", path, "../cmd/drover")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Setenv(binaryVariable, path)
}

func binary() string { return os.Getenv(binaryVariable) }
