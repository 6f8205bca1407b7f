package sandbox

import (
	"os"

	"github.com/drover-sh/drover"
)

// Cheapest is drover's sandbox for the tests that run git thousands of times and are about something else.
// It is none, since a confined command costs several times as much, unless CONFINE_ALL is set.
func Cheapest() drover.Sandbox {
	if os.Getenv("CONFINE_ALL") != "" {
		return drover.SandboxAuto
	}
	return drover.SandboxNone
}
