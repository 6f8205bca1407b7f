package sandbox

import (
	"fmt"
	"os"
	"testing"
)

// Main runs the tests in a network namespace that has only loopback, and
// returns their exit code. Where the system allows none, it says so and runs
// them as they are. Call it from TestMain, after anything that makes the test
// binary stand in for another program.
func Main(m *testing.M) int {
	code, err := runIsolated(m)
	if err != nil {
		fmt.Fprintf(os.Stderr, "sandbox: running without a network namespace: %v\n", err)
		return m.Run()
	}
	return code
}
