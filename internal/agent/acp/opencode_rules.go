package acp

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// openCodeLoop is the leave to repeat a call, which would reach the gate as a
// call of its own. The repeated call is asked about anyway.
const openCodeLoop = "doom_loop"

// An openCodeRule allows, denies or asks about the calls that its two wildcards
// match. Of an agent's rules, the last that matches decides.
type openCodeRule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

// askingRules returns settings that, put after rules, decide as those do, but
// ask where they allow. A bare "ask about everything" would undo their denials.
//
// Settings hold each key once, and merge into the user's keys where those stand.
// So each key is a fresh spelling of its wildcard: more stars, or " *" after a
// name, which OpenCode takes to be optional.
func askingRules(rules []openCodeRule) object[object[string]] {
	var (
		asking object[object[string]]
		names  []string
	)
	for _, rule := range rules {
		if name := strings.TrimSuffix(rule.Permission, " *"); strings.Contains(name, "*") {
			stars := strings.Repeat("*", len(asking)+2)
			asking.put(strings.Replace(rule.Permission, "*", stars, 1), object[string]{{rule.Pattern, rule.asking()}})
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		var patterns object[string]
		for _, rule := range rules {
			if wildcardMatches(rule.Permission, name) {
				action := rule.asking()
				if name == openCodeLoop && action == "ask" {
					action = "allow"
				}
				patterns.put(rule.Pattern, action)
			}
		}
		asking.put(name+" *", patterns)
	}
	return asking
}

// asking spares a folder's permission, which comes on top of the call's own.
func (r openCodeRule) asking() string {
	if r.Action == "allow" && r.Permission != "external_directory" {
		return "ask"
	}
	return r.Action
}

func wildcardMatches(wildcard, s string) bool {
	form := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(wildcard))
	if head, ok := strings.CutSuffix(form, " .*"); ok {
		form = head + "( .*)?"
	}
	matches, _ := regexp.MatchString("(?s)^"+form+"$", s)
	return matches
}

// An object is a JSON object whose order matters.
type object[V any] []member[V]

type member[V any] struct {
	key   string
	value V
}

// put makes key the last member.
func (o *object[V]) put(key string, value V) {
	*o = append(slices.DeleteFunc(*o, func(m member[V]) bool { return m.key == key }), member[V]{key, value})
}

func (o object[V]) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		one, err := json.Marshal(map[string]V{m.key: m.value})
		if err != nil {
			return nil, err
		}
		members[i] = one[1 : len(one)-1]
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
