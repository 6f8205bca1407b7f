package sandbox

import (
	"hash/crc32"
	"os"

	"github.com/drover-sh/drover"
)

// thorough is set by `make soak`, which has the time that `make test` lacks.
func thorough() bool { return os.Getenv("THOROUGH") != "" }

// Cheapest is drover's sandbox for the tests that run git thousands of times and are about something else.
// It is none, since a confined command costs several times as much, unless THOROUGH is set.
func Cheapest() drover.Sandbox {
	if thorough() {
		return drover.SandboxAuto
	}
	return drover.SandboxNone
}

// InTurn shares costly variants out among tests. It returns the one that falls to a test's name, or all if THOROUGH is set.
func InTurn[T any](test string, variants ...T) []T {
	if thorough() {
		return variants
	}
	return variants[crc32.ChecksumIEEE([]byte(test))%uint32(len(variants)):][:1]
}
