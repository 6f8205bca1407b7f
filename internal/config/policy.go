package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
)

// Policies are the tool policies.
type Policies struct {
	// Default is for sessions that name none.
	Default string
	// Own holds those that the file defines, by name.
	Own map[string]policy.Policy
}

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
	return fmt.Errorf("unknown policy %s (known: %s)%s", quote(name), strings.Join(known, ", "), DidYouMean(name, known))
}

// policyTables is the setting for [policies.NAME].
type policyTables struct{ *Policies }

func (policyTables) keys() table { return new(policyDraft).keys() }

func (t policyTables) read(e entry) error {
	drafts := named[policyDraft, *policyDraft]{}
	if err := drafts.read(e); err != nil {
		return err
	}
	t.Own = map[string]policy.Policy{}
	for _, child := range e.children() {
		if _, err := t.build(child.key(), drafts, nil); err != nil {
			return err
		}
	}
	return nil
}

// build makes a policy after the one that it extends. Those in heirs wait for it.
func (t policyTables) build(name string, drafts map[string]policyDraft, heirs []string) (policy.Policy, error) {
	if built, err := t.Get(name); err == nil {
		return built, nil
	}
	draft := drafts[name]
	extends, _ := draft.table.child("extends")
	heirs = append(heirs, name)
	known := append(policy.BuiltInNames(), slices.Sorted(maps.Keys(drafts))...)
	if !slices.Contains(known, draft.extends) {
		return policy.Policy{}, extends.errorf("%s: %v", extends, unknownPolicy(draft.extends, known))
	}
	if slices.Contains(heirs, draft.extends) {
		return policy.Policy{}, extends.errorf("%s makes a circle; let one of its policies extend a built-in", extends)
	}
	parent, err := t.build(draft.extends, drafts, heirs)
	if err != nil {
		return parent, err
	}
	t.Own[name] = parent.Extend(name, draft.rules, draft.fallback)
	return t.Own[name], nil
}

// A policyDraft is a table, before what it extends is known.
type policyDraft struct {
	table    entry
	extends  string
	fallback drover.Action
	rules    []policy.Rule
}

func (d *policyDraft) keys() table {
	return table{"extends": word(&d.extends), "default": action(&d.fallback), "rules": ruleList{&d.rules}}
}

func (d *policyDraft) settle(e entry) error {
	if _, taken := policy.BuiltIn(e.key()); taken {
		return e.errorf("[%s] is built in; give yours another name, with extends = %s", e, quote(e.key()))
	}
	d.table, d.extends = e, cmp.Or(d.extends, "workspace")
	return nil
}
