//go:build !linux

package sandbox

import (
	"errors"
	"testing"
)

func runIsolated(*testing.M, bool) (int, error) { return 0, errors.New("only Linux has them") }
