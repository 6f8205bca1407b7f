package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/rules/policy"
)

// Policies are the tool policies.
type Policies struct {
	// Default is for sessions that name none.
	Default string
	// Own holds those that the file defines, by name.
	Own map[string]policy.Policy
}

func defaultPolicies() Policies { return Policies{Default: "workspace"} }

// Get returns the policy with this name, or the default for "".
func (p Policies) Get(name string) (policy.Policy, error) {
	name = cmp.Or(name, p.Default)
	if own, ok := p.Own[name]; ok {
		return own, nil
	}
	if builtIn, ok := policy.BuiltIn(name); ok {
		return builtIn, nil
	}
	return policy.Policy{}, unknownPolicy(name, p.Names())
}

// Names lists the built-in policies, then the rest by name.
func (p Policies) Names() []string {
	return append(policy.BuiltInNames(), slices.Sorted(maps.Keys(p.Own))...)
}

func unknownPolicy(name string, known []string) error {
	return fmt.Errorf("unknown policy %s (known: %s)%s", quote(name), strings.Join(known, ", "), didYouMean(name, known))
}

func (p *Policies) setting() setting { return value(func(entry) error { return nil }) }

// settle is given the whole file.
func (p *Policies) settle(entry) error { return nil }
