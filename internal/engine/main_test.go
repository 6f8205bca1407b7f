package engine_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/agent/proc"
)

// Sending tries the sandbox, for which this binary must be able to act as drover does.
func TestMain(m *testing.M) {
	proc.KeeperMain()
	m.Run()
}
