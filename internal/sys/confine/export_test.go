package confine

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// With forces a mechanism, whatever this machine would choose.
func (s Sandbox) With(m sandbox.Mechanism) Sandbox {
	s.kind, s.choose = m.Kind, func(drover.Sandbox) (sandbox.Mechanism, error) { return m, nil }
	return s
}

var WithoutLogins = withoutLogins

// GitFolder returns the one that an agent in dir would write.
func GitFolder(dir string) string { return findCheckout(dir).common }
