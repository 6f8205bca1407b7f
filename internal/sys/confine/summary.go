package confine

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

// A Summary is a confinement as `drover sandbox` shows it. No list is null.
type Summary struct {
	Mechanism drover.Sandbox `json:"mechanism"`
	Write     []string       `json:"write"`
	// ReadOnly lies in what may be written.
	ReadOnly []string `json:"readOnly"`
	// Hidden has the closed sockets too.
	Hidden   []string `json:"hidden"`
	Withheld []string `json:"withheld"`
	Network  []string `json:"network"`
	// Gaps are what the mechanism still lets an agent do.
	Gaps []string `json:"gaps"`
}

// Summary says what is in force.
func (c Confined) Summary() Summary {
	s := Summary{
		Mechanism: c.Kind(), Write: []string{"/"}, ReadOnly: []string{}, Hidden: []string{},
		Withheld: append([]string{}, c.Withheld...), Network: []string{hosts.Any}, Gaps: sandbox.Mechanism{Kind: c.Kind()}.Gaps(),
	}
	p := c.Spec.Sandbox
	if p == nil {
		return s
	}
	keep := func(paths []string, wanted func(string) bool) []string {
		kept := slices.DeleteFunc(append([]string{}, paths...), func(path string) bool { return !wanted(path) })
		slices.Sort(kept)
		return slices.Compact(kept)
	}
	s.Write = keep(slices.Concat(p.Write, p.Temp), func(path string) bool {
		_, whole := p.Whole(path)
		return p.Access(path) == sandbox.Writable && (whole || slices.Contains(p.Write, path))
	})
	s.ReadOnly = keep(p.ReadOnly, func(path string) bool {
		return p.Access(path) == sandbox.Readable && within(path, s.Write) && exists(path)
	})
	s.Hidden = keep(slices.Concat(p.Hidden, p.Closed), func(path string) bool { return exists(path) && (p.Access(path) == sandbox.Hidden || !p.Reaches(path)) })
	if s.Gaps = p.Mechanism.Gaps(); p.Hosts != nil {
		s.Network = p.Hosts
	}
	return s
}
