package cli

import (
	"os"
	"strings"
	"testing"
)

func TestExplainPolicy(t *testing.T) {
	state, dir := t.TempDir(), t.TempDir()
	t.Setenv("DROVER_HOME", state)
	t.Setenv("HOME", t.TempDir())
	const own = "[[policies.p.rules]]\naction = 'halt'\ntool = 'mcp__*'\nreason = 'No.'"
	for _, c := range []struct {
		config string
		args   []string
		code   int
		want   string
	}{
		{"", []string{"--json", "ls"}, 0, `{"action":"allow","rule":"workspace: default","reason":"","policy":"workspace"}`},
		{"", []string{"git push -f"}, 0, "workspace: force-push"},
		{"", []string{"--tool", "Write", "--path", "a", "--path", "/a"}, 0, "workspace: outside-edit"},
		{"", []string{"--path", "/a"}, 0, "allow"},
		{own, []string{"--json", "--policy", "p", "--tool", "mcp__a__b"}, 0, `{"action":"halt","rule":"p: rule 1 (line 1)","reason":"No.","policy":"p"}`},
		{own + "\npath = 1", []string{"ls"}, 2, "config.toml:5:"},
		{"", []string{"--policy", "opne", "ls"}, 2, `did you mean "open"?`},
		{"", []string{"--kind", "write"}, 2, "use one of"},
		{"", []string{"git", "push"}, 2, "put it in quotes"},
		{"", []string{"-C", dir + "/none", "ls"}, 2, "not a directory"},
		{"", nil, 2, "no call to judge"},
	} {
		if err := os.WriteFile(state+"/config.toml", []byte(c.config), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		code := Main(append([]string{"explain", "policy", "-C", dir}, c.args...), nil, &out, &out)
		if code != c.code || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: got %d, %s; want %d, %s", c.args, code, &out, c.code, c.want)
		}
	}
}
