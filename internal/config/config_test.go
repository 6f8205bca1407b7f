package config_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/config"
)

func parse(t *testing.T, source string) config.Config {
	t.Helper()
	c, err := config.Parse("config.toml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const everyKey = `default_agent = "mine"
max_parallel = 2
idle_exit = "1s"
start_timeout = "2s"

[agents.mine]
kind = "acp"
command = ["~/bin/my-agent", "~/arg"]
env = { MY_SETTING = "1", my_setting = "" }
account = "work"

[agents.gemini.env]
KEY = "k"

[agents]
second.kind = "codex"
third = { preset = "gemini", account = "paid" }

[accounts]
work.config_dir = "~/work"
work.key_env = "WORK_KEY"
paid.key_file = "/keys/paid"

[fleet]
database = "postgres://db/app"
name = "build-1"
labels = { os = "linux" }
lease = "1m"

[sandbox]
mechanism = "landlock"
write = ["~/data", "/srv"]
read = "~/.aws"
env = ["NPM_TOKEN"]
network = ["Example.COM.", "*.example.org", "[::1]:80"]

[undo]
enabled = false
max_size = "2MB"
max_files = 3000
max_total = "4GB"
max_age = "5h"

[continue]
first_delay = "10ms"
max_delay = "1m30s"
reset_margin = "0s"
max_wait = "3h"
stall = "4s"
tool_stall = "5s"
background = "6s"
fallback_after = "8s"
agent_retries = "7s"
`

func TestParseEveryKey(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	want := config.Config{
		DefaultAgent: "mine", MaxParallel: 2, IdleExit: time.Second, StartTimeout: 2 * time.Second,
		Agents: map[string]config.Agent{
			"claude":   {Name: "claude", Kind: "claude", Command: []string{"claude"}, Account: "claude"},
			"codex":    {Name: "codex", Kind: "codex", Command: []string{"codex"}, Account: "codex"},
			"gemini":   {Name: "gemini", Kind: config.KindACP, Preset: "gemini", Command: []string{"gemini", "--acp"}, Account: "gemini", Env: map[string]string{"KEY": "k"}},
			"opencode": {Name: "opencode", Kind: config.KindACP, Preset: "opencode", Command: []string{"opencode", "acp"}, Account: "opencode"},
			"second":   {Name: "second", Kind: "codex", Command: []string{"codex"}, Account: "second"},
			"third":    {Name: "third", Kind: config.KindACP, Preset: "gemini", Command: []string{"gemini", "--acp"}, Account: "paid"},
			"mine": {
				Name: "mine", Kind: config.KindACP, Command: []string{"/home/user/bin/my-agent", "~/arg"}, Account: "work",
				Env: map[string]string{"MY_SETTING": "1", "my_setting": ""},
			},
		},
		Forges: map[string]config.Forge{},
		Accounts: map[string]config.Account{
			"work": {Login: config.Login{ConfigDir: "/home/user/work", KeyEnv: "WORK_KEY"}}, "paid": {Login: config.Login{KeyFile: "/keys/paid"}},
		},
		Policies: config.Default().Policies, API: config.Default().API, Review: config.Default().Review, LoopBreaker: true, ApprovalTimeout: 8 * time.Hour,
		Worktree: config.Default().Worktree, VerifyTimeout: 30 * time.Minute, KeepAwake: true, Notify: config.Default().Notify, Discord: config.Default().Discord,
		Sandbox: config.Sandbox{
			Mechanism: "landlock", Write: []string{"/home/user/data", "/srv"}, Read: []string{"/home/user/.aws"},
			Env: []string{"NPM_TOKEN"}, Network: []string{"example.com", "*.example.org", "[::1]:80"},
		},
		Task:  config.Default().Task,
		Undo:  config.Undo{MaxSize: 2e6, MaxFiles: 3000, MaxTotal: 4e9, MaxAge: 5 * time.Hour},
		Fleet: config.Fleet{Database: "postgres://db/app", Name: "build-1", Labels: map[string]string{"os": "linux"}, Lease: time.Minute},
		Continue: config.Continue{
			FirstDelay: 10 * time.Millisecond, MaxDelay: 90 * time.Second, MaxWait: 3 * time.Hour,
			Stall: 4 * time.Second, ToolStall: 5 * time.Second, Background: 6 * time.Second, AgentRetries: 7 * time.Second, FallbackAfter: 8 * time.Second,
		},
	}
	for _, source := range []string{everyKey, "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n")} {
		if diff := cmp.Diff(want, parse(t, source)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestDefaults(t *testing.T) {
	spelledOut := `max_parallel = 4
idle_exit = "10m"
start_timeout = "2m"
continue = { first_delay = "5s", max_delay = "5m", reset_margin = "1m", max_wait = "192h", stall = "10m", tool_stall = "2h", background = "5m", fallback_after = "30m" }`
	for _, source := range []string{"", "# nothing\n[continue]\n[agents]\n[agents.claude]", spelledOut} {
		if diff := cmp.Diff(config.Default(), parse(t, source)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", source, diff)
		}
	}
}

func TestUnsetDelayYields(t *testing.T) {
	for source, want := range map[string]time.Duration{
		`continue.first_delay = "1h"`: time.Hour,
		`continue.max_delay = "20ms"`: 20 * time.Millisecond,
	} {
		if got := parse(t, source).Continue; got.FirstDelay != want || got.MaxDelay != want {
			t.Errorf("%s: got %v to %v", source, got.FirstDelay, got.MaxDelay)
		}
	}
}

// mistakes maps a file to its error, less the path.
var mistakes = map[string]string{
	"agents.claude.fallback = ['codx']":            `1: agents.claude.fallback: unknown agent "codx" (known: claude, codex, gemini, opencode); did you mean "codex"?`,
	"agents.claude.fallback = 'claude'":            `1: agents.claude.fallback: an agent cannot stand in for itself; name another`,
	"\nmax_parllel = 2":                            `2: unknown key "max_parllel" at the top level; did you mean "max_parallel"?`,
	"Max_Parallel = 2":                             `1: unknown key "Max_Parallel" at the top level; did you mean "max_parallel"?`,
	"[Continue]\nstall = '1s'":                     `1: unknown key "Continue" at the top level; did you mean "continue"?`,
	"[agent.mine]":                                 `1: unknown key "agent" at the top level; did you mean "agents"?`,
	"#\ncontinue.firstDelay = '1s'":                `2: unknown key "firstDelay" under [continue]; did you mean "first_delay"?`,
	"continue = {\nstall = '1s',\nstal = '1s'}":    `3: unknown key "stal" under [continue]; did you mean "stall"?`,
	"[continue]\nmax_parallel = 2":                 `2: unknown key "max_parallel" under [continue]; it belongs at the top level`,
	"stall = '1s'":                                 `1: unknown key "stall" at the top level; it belongs under [continue]`,
	"frist_delay = '1s'":                           `1: unknown key "frist_delay" at the top level; did you mean "first_delay" under [continue]?`,
	"kind = 'acp'":                                 `1: unknown key "kind" at the top level; it belongs under [agents.NAME]`,
	"[agents]\nkind = 'acp'":                       `2: unknown key "kind" under [agents]; it belongs under [agents.NAME]`,
	"[agents]\nmax_parallel = 1":                   `2: unknown key "max_parallel" under [agents]; it belongs at the top level`,
	"[agents.claude]\nzzz = 1\nyyy = 2":            `2: unknown key "zzz" under [agents.claude]; the valid keys are account, auth_method, command, env, fallback, kind, preset, prices, write`,
	"[agents.claude]\n\"\\u001b[2J\\n\" = 1":       `2: unknown key "\x1b[2J\n" under [agents.claude]; the valid keys are account, auth_method, command, env, fallback, kind, preset, prices, write`,
	"sandbox.mechanism = 'off'":                    `1: sandbox.mechanism must be one of "auto", "namespaces", "landlock", "seatbelt", "none", not "off"`,
	"sandbox.write = ['data']":                     `1: sandbox.write must be a path that starts with "/" or "~/", not a string`,
	"sandbox.env = ['A=secret']":                   `1: sandbox.env must be a list of variables' names without their values, such as ["NPM_TOKEN"], not a string`,
	"sandbox.network = ['https://a.test/x']":       `1: sandbox.network must be a list of hosts, such as ["example.com", "*.example.org", "db.example.com:5432"], or ["*"] for all, not "https://a.test/x"`,
	"max_parallel = 0":                             `1: max_parallel must be a whole number from 1 to 1000, not 0`,
	"max_parallel = 1001":                          `1: max_parallel must be a whole number from 1 to 1000, not 1001`,
	"max_parallel = '4'":                           `1: max_parallel must be a whole number from 1 to 1000, not a string`,
	"max_parallel = 2.5":                           `1: max_parallel must be a whole number from 1 to 1000, not a decimal number`,
	"[continue]\nfirst_delay = 5":                  `2: continue.first_delay must be a duration from "1ms" to "24h" in ms, s, m or h, such as "1m30s", not a number`,
	"[continue]\nreset_margin = '-1s'":             `2: continue.reset_margin must be a duration from "0s" to "24h" in ms, s, m or h, such as "1m30s", not "-1s"`,
	"[continue]\nmax_wait = '8d'":                  `2: continue.max_wait must be a duration from "1ms" to "8760h" in ms, s, m or h, such as "1m30s", not "8d"`,
	"[continue]\nmax_delay='1s'\nfirst_delay='1m'": `2: continue.max_delay must be at least first_delay, which is 1m`,
	"continue = false":                             `1: continue must be a table, written [continue], not a boolean`,
	"[[agents]]\nname = 'x'":                       `1: agents must be a table, written [agents], not a list`,
	"agents.mine = 'my-agent'":                     `1: agents.mine must be a table, written [agents.mine], not a string`,
	"\n\ndefault_agent = 'claud'":                  `3: default_agent: unknown agent "claud" (known: claude, codex, gemini, opencode); did you mean "claude"?`,
	"default_agent = ''":                           `1: default_agent must be a string of 1 to 100 characters on one line, with no space at either end, not ""`,
	"[agents.'']":                                  `1: the name of [agents.""] must be 1 to 100 characters on one line, with no space at either end`,
	"\n[agents.Claude]\naccount = 'a'":             `2: [agents.Claude] is not built in, so it needs kind = "claude", "codex" or "acp"; did you mean "claude"?`,
	"[agents.mine]\nkind = 'acp'":                  `1: [agents.mine] is of kind "acp", so it needs a command, such as command = ["my-agent", "--acp"]`,
	"[agents.mine]\nkind = 'ACP'":                  `2: agents.mine.kind must be one of "claude", "codex", "acp", not "ACP"`,
	"agents.codex.command = 'a b'":                 `1: agents.codex.command must be a list of strings that starts with the program, such as ["my-agent", "--acp"], not a string`,
	"agents.codex.command = []":                    `1: agents.codex.command must be a list of strings that starts with the program, such as ["my-agent", "--acp"]`,
	"agents.codex.command = ['a', 1]":              `1: agents.codex.command must be a list of strings that starts with the program, such as ["my-agent", "--acp"], but item 2 is a number`,
	"[agents.codex.env]\nA = 'a'\nPORT = 80":       `3: agents.codex.env.PORT must be a string in quotes, not a number`,
	"max_parallel = 1\n\nmax_parallel = 2":         `3: key max_parallel is already defined; keep only one`,
	"[continue]\n[agents]\n[continue]":             `3: table continue already exists; keep only one`,
	"\nagents.codex.env = { A = 'a', A = 'b' }":    `2: key A is already defined; keep only one`,
	"\ndefault_agent = “codex”":                    `2: TOML does not take curly quotes; use straight ones (")`,
	"default_agent = \"codex”\nmax_parallel = 1":   `1: TOML does not take curly quotes; use straight ones (")`,
	"default_agent = \"codex\nmax_parallel = 1":    `1: a string is not closed; add the missing quote`,
	"max_parallel\u00a0= 1":                        `1: this line has a no-break space or another invisible character; type it again with plain spaces`,
	`agents.codex.command = ["C:\Users\codex"]`:    `1: a backslash starts an escape between double quotes; write \\ or use single quotes`,
	`default_agent = "a\tb" c`:                     `1: this is not valid TOML; write one key = value a line, with text and durations in quotes, as in stall = "10m"`,
	"[continue]\nstall = 10m":                      `2: this is not valid TOML; write one key = value a line, with text and durations in quotes, as in stall = "10m"`,
	"```toml\nmax_parallel = 1\n```":               "1: TOML does not take backticks; remove the code fence, or use straight quotes (\")",
	"\n[continue\n":                                `2: this is not valid TOML: expected ']' to close table name`,
	"\n# caf\xe9 au lait":                          `2: this is not valid UTF-8 text; save it as UTF-8`,
}

func TestParseRefusesMistakes(t *testing.T) {
	for source, want := range mistakes {
		if _, err := config.Parse("config.toml", []byte(source)); err == nil || err.Error() != "config.toml:"+want {
			t.Errorf("%q\n got %v\nwant config.toml:%s", source, err, want)
		}
	}
}

func TestErrorsHideEnvValues(t *testing.T) {
	for _, source := range []string{
		`env = "KEY=777"`, `env = ["KEY=777"]`, `env = { KEY = 777 }`, `env = { KEY = ["777"] }`, `env = { "KEY=777" = "" }`,
		`env = { KEY = 777e777 }`, `env = { KEY = 777abc }`, `env = { KEY = "777 }`, `env = { KEY = "777\u0000" }`,
		`env.KEY = "a"777`, `env.KEY = "\777"`, `env.KEY = -x777`, `env.KEY = “777”`, `envs = { KEY = "777" }`, `KEY = "777"`,
		`env = { KEY = "777", KEY = "777" }`, `env = { KEY = "a", 777 }`, `command = "KEY=777 codex"`,
	} {
		if _, err := config.Parse("config.toml", []byte("[agents.codex]\n"+source)); err == nil || strings.Contains(err.Error(), "7") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestAgentLookup(t *testing.T) {
	c := parse(t, "agents.zed.kind = 'codex'\nagents.abe = { kind = 'claude', env.A = 'a' }")
	if got, want := c.AgentNames(), []string{"claude", "codex", "gemini", "opencode", "abe", "zed"}; !slices.Equal(got, want) {
		t.Errorf("got names %v, want %v", got, want)
	}

	const want = `unknown agent "gemnii" (known: claude, codex, gemini, opencode, abe, zed); did you mean "gemini"?`
	if _, err := c.Agent("gemnii"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}

	abe, err := c.Agent("abe")
	if err != nil {
		t.Fatal(err)
	}
	abe.Command[0], abe.Env["A"] = "changed", "changed"
	if kept := c.Agents["abe"]; kept.Command[0] != "claude" || kept.Env["A"] != "a" {
		t.Errorf("a change to the copy reached the config: %+v", kept)
	}
}

func TestPickAgent(t *testing.T) {
	const others = "agents.zed.kind = 'codex'\nagents.abe.kind = 'codex'\n"
	for _, c := range []struct{ source, installed, want string }{
		{others + "default_agent = 'zed'", "claude", "zed"},
		{others, "opencode gemini zed", "gemini"},
		{others, "", "abe"},
		{"", "", "claude"},
	} {
		got := parse(t, c.source).PickAgent(func(a config.Agent) bool { return strings.Contains(c.installed, a.Name) })
		if got.Name != c.want {
			t.Errorf("%q with %q installed: got %s, want %s", c.source, c.installed, got.Name, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	for source := range mistakes {
		f.Add(source)
	}
	oneSentence := regexp.MustCompile(`^config\.toml:[1-9]\d*: \PC+$`)

	f.Fuzz(func(t *testing.T, source string) {
		c, err := config.Parse("config.toml", []byte(source))
		if err != nil && !oneSentence.MatchString(err.Error()) {
			t.Errorf("got the error %q", err)
		}
		for name, agent := range c.Agents {
			if agent.Name != name || agent.Kind == "" || len(agent.Command) == 0 || agent.Account == "" {
				t.Errorf("got an incomplete agent: %+v", agent)
			}
		}
	})
}
