// Package gate gives tool policy what it needs to know of the machine.
package gate

import (
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/rules/policy"
	"github.com/drover-sh/drover/internal/rules/tool"
)

// A Gate judges the calls of one agent process.
type Gate struct{}

// New returns the gate of an agent that works in dir with the environment env.
func New(home.Home, string, []string) *Gate { return &Gate{} }

// Decide judges a call.
func (*Gate) Decide(p policy.Policy, call tool.Call) policy.Verdict { return p.Decide(call) }
