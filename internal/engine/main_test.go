package engine_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// Sending tries the sandbox, for which this binary must be able to act as drover does.
func TestMain(m *testing.M) {
	proc.KeeperMain()
	m.Run()
}
