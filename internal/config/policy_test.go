package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/config"
)

func TestPolicyLookup(t *testing.T) {
	policies := parse(t, "default_policy = 'zed'\n[policies.zed]\nextends = 'abe'\n[policies.abe]").Policies
	if got, want := policies.Names(), []string{"workspace", "read-only", "ask", "open", "abe", "zed"}; !slices.Equal(got, want) {
		t.Errorf("got names %v, want %v", got, want)
	}
	for name, want := range map[string]string{"": "zed", "abe": "abe", "open": "open"} {
		if p, err := policies.Get(name); err != nil || p.Name != want {
			t.Errorf("%q: got %q, %v", name, p.Name, err)
		}
	}
	const want = `unknown policy "readonly" (known: workspace, read-only, ask, open, abe, zed); did you mean "read-only"?`
	if _, err := policies.Get("readonly"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestPolicyMistakes(t *testing.T) {
	const (
		rule   = "[[policies.p.rules]]\n"
		second = rule + "action = 'deny'\nkind = 'edit'\n" + rule + "action = 'deny'\n"
	)
	for source, want := range map[string]string{
		"\ndefault_policy = 'opne'":                                          `2: default_policy: unknown policy "opne"`,
		"\n[policies.ask]":                                                   `2: [policies.ask] is built in`,
		"[policies.p]\nextends = 'q'":                                        `2: policies.p.extends: unknown policy "q"`,
		"policies.p.extends = 'q'\npolicies.q.extends = 'p'":                 `2: policies.q.extends makes a circle`,
		"[policies.p]\ndefault = 'block'":                                    `2: policies.p.default must be one of "allow", "deny", "ask", "halt", not "block"`,
		"[policies.p]\naction = 'deny'":                                      `2: unknown key "action" under [policies.p]; it belongs under [policies.NAME.rules]`,
		"[policies.p.rules]\naction = 'deny'":                                `1: policies.p.rules must be a list of tables, each written [[policies.p.rules]], not a table`,
		"policies.p.rules = [\n'rm',\n]":                                     `2: policies.p.rules must be a list of tables`,
		"policies.p.rules = [\n{action = 'ask', tool = 'a'},\n{tool = 'a'}]": `3: this rule needs action`,
		second:                                   `4: this rule needs kind, tool, path or command`,
		second + "kind = 'write'":                `6: policies.p.rules.kind must be one of "read"`,
		second + "paths = 'a'":                   `6: unknown key "paths" under [policies.p.rules]; did you mean "path"?`,
		second + "path = []":                     `6: policies.p.rules.path is an empty list`,
		second + "path = [\n'a',\n3]":            `8: policies.p.rules.path must be some text, or a list of texts, not a number`,
		second + "path = [['a']]":                `6: policies.p.rules.path must be some text, or a list of texts, not a list`,
		second + "path = 'a['":                   `6: policies.p.rules.path "a[": a [ is not closed`,
		second + "path = '**.pem'":               `6: policies.p.rules.path "**.pem": ** must stand alone`,
		second + "path = '$DIR/a'":               `6: policies.p.rules.path "$DIR/a": variables are not expanded`,
		second + "path = '!a'":                   `6: policies.p.rules.path "!a": a pattern cannot be negated`,
		second + "tool = 'Bash(rm:*)'":           `6: policies.p.rules.tool "Bash(rm:*)" must be one name`,
		second + "command = 'curl * | sh'":       `6: policies.p.rules.command "curl * | sh": it is not one simple command`,
		second + "command = '{npm,pnpm} i'":      `6: policies.p.rules.command "{npm,pnpm} i": it is not one simple command`,
		second + "command = 'echo \"a'":          `6: policies.p.rules.command "echo \"a": the command is not valid shell`,
		second + "command = 'rm'\nkind = 'edit'": `4: this rule has a command, but only calls of kind "execute" have one`,
		second + "reason = 1":                    `6: policies.p.rules.reason must be a string`,
		second + "[policies.p.rules.path]":       `6: policies.p.rules.path must be some text`,
	} {
		if _, err := config.Parse("c", []byte(source)); err == nil || !strings.HasPrefix(err.Error(), "c:"+want) {
			t.Errorf("%q\n got %v\nwant c:%s", source, err, want)
		}
	}
}
