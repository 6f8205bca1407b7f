package sandbox

import (
	"net"
	"os"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

func TestOnlyLoopbackIsUp(t *testing.T) {
	if os.Getenv(stageVariable) != stageTests {
		testtool.CannotRun(t, "this system allows no network namespace")
	}
	interfaces, err := net.Interfaces()
	assert.NoError(t, err)
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s has flags %v", i.Name, i.Flags)
		}
	}
}
