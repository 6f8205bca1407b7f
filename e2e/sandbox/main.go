package sandbox

import (
	"fmt"
	"os"
	"testing"

	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// Main runs the tests in a network namespace that has only loopback, with their
// temporary files in memory and with cheap keepers, and returns their exit code.
// Where the system allows no namespace, it says so and runs them as they are. Call it
// from TestMain, after anything that makes the test binary stand in for another program.
func Main(m *testing.M) int {
	return proctest.Main(func() int { return isolate(m, true) })
}

// Isolate gives only the namespace, for tests of the real keepers or of a real disk.
func Isolate(m *testing.M) int { return isolate(m, false) }

func isolate(m *testing.M, inMemory bool) int {
	code, err := runIsolated(m, inMemory)
	if err != nil {
		fmt.Fprintf(os.Stderr, "sandbox: running without a network namespace: %v\n", err)
		return m.Run()
	}
	return code
}
