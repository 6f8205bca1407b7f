package engine_test

import (
	"os"
	"testing"

	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// Sending tries the sandbox, for which this binary must be able to act as drover does.
func TestMain(m *testing.M) { os.Exit(proctest.Main(m.Run)) }
