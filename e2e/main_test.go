// Package e2e_test runs the built binary as a user would: against the pinned
// agent CLIs with a scripted model API, and against the built-in scripted agent.
package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/codex/hook"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
	"github.com/drover-sh/drover/internal/sys/version"
)

// binariesVariable hands the built binaries to the tests inside their namespace.
const binariesVariable = "DROVER_E2E_BINARIES"

// raceVariable gives the binary the race detector. In the tests themselves, that would only cost time.
const raceVariable = "DROVER_E2E_RACE"

// builtVersion is that of the binaries, whatever state the checkout is in.
const builtVersion = "v0.2.0"

func TestMain(m *testing.M) {
	hook.Main()
	os.Exit(proctest.Main(func() int {
		if point := os.Getenv(crashVariable); point != "" {
			serveUntilCrash(point)
		}
		return buildAndRun(m)
	}))
}

func buildAndRun(m *testing.M) int {
	if os.Getenv(binariesVariable) == "" {
		dir, err := os.MkdirTemp("", "drover-e2e-")
		if err == nil {
			defer os.RemoveAll(dir)
			race := os.Getenv(raceVariable) != ""
			err = errors.Join(os.Setenv(binariesVariable, dir),
				build(binary(), builtVersion, race, proctest.LinkerFlag()), build(plainBinary(), builtVersion, false, proctest.LinkerFlag()), build(shippedBinary(), builtVersion, false))
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "cannot build drover:", err)
			return 1
		}
	}
	return sandbox.Main(m)
}

func build(path, stamp string, race bool, linkerFlags ...string) error {
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w "+version.LinkerFlags(stamp, "")+" "+strings.Join(linkerFlags, " "), "-o", path, "../cmd/drover")
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "CGO_ENABLED=0") // As it is shipped.
	if race {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	return cmd.Run()
}

// binary has the race detector under `make test`.
func binary() string { return filepath.Join(os.Getenv(binariesVariable), "drover") }

// plainBinary never has it, for tests that count memory or start many processes.
func plainBinary() string { return filepath.Join(os.Getenv(binariesVariable), "plain", "drover") }

// shippedBinary is also its own keeper and sandbox's helper, which for the others a
// smaller program is. It is for the tests of those, of installing, and of crashes.
func shippedBinary() string { return filepath.Join(os.Getenv(binariesVariable), "shipped", "drover") }
