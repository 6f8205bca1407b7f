// Package proctest makes it cheap for tests to start many processes.
//
// A confined command starts the running binary twice, as its keeper and as its
// sandbox's helper. With the race detector each start costs 30 ms, and that of a
// small program 2 ms. The tests of proc and confine keep the detector on both.
package proctest

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/drover-sh/drover/internal/sys/proc"
)

const (
	procPackage = "github.com/drover-sh/drover/internal/sys/proc"
	// keeperVariable hands the program to a test binary that starts itself again.
	keeperVariable = "DROVER_TEST_KEEPER"
)

// Main runs the tests with the small program as [proc.Helper]. It is for TestMain.
func Main(run func() int) int {
	if proc.Helper = os.Getenv(keeperVariable); proc.Helper != "" {
		return run()
	}
	dir, err := os.MkdirTemp("", "drover-keeper-")
	if err != nil {
		log.Print(err)
		return 1
	}
	defer os.RemoveAll(dir)
	proc.Helper = filepath.Join(dir, "keeper")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", proc.Helper, procPackage+"/proctest/keeper")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		log.Printf("cannot build the keeper: %v\n%s", err, output)
		return 1
	}
	_ = os.Setenv(keeperVariable, proc.Helper) // Only an odd name fails.
	return run()
}

// LinkerFlag has a binary that a test builds use the same program.
func LinkerFlag() string { return fmt.Sprintf("-X '%s.Helper=%s'", procPackage, proc.Helper) }

// Variable is for the environment of a test binary that a test starts, to the same end.
func Variable() string { return keeperVariable + "=" + proc.Helper }
