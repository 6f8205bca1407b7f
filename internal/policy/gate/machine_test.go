package gate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A machine is a made-up home with a project in it. No test runs what it judges.
type machine struct {
	testing.TB
	home   string
	dir    string
	drover home.Home
	env    []string
}

func newMachine(t testing.TB) *machine {
	base := home.Resolve(t.TempDir())
	m := &machine{TB: t, home: base + "/home", dir: base + "/home/project"}
	m.drover = home.Home{Dir: m.home + "/.local/state/drover", Config: m.home + "/.config/drover/config.toml"}
	m.env = []string{"HOME=" + m.home, "TMPDIR=" + base + "/tmp", "PATH=/usr/bin"}
	for name := range strings.FieldsSeq(`.ssh/id_ed25519 .ssh/id_ed25519.pub .aws/credentials .netrc .npmrc dotfiles/kube/config
		.local/state/drover/drover.db .config/drover/config.toml notes/sub/a on-main/README.md ../tmp/old/a
		project/README.md project/.env project/src/main.go project/docs/a.md project/secrets/key`) {
		m.write(name, "")
	}
	m.write("project/.git/HEAD", "ref: refs/heads/feature\n")
	m.write("project/.git/config", "[remote \"origin\"]\n\turl = https://example.com/a.git\n[branch \"feature\"]\n\tmerge = refs/heads/main\n")
	m.write("project/.git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/trunk\n")
	m.write("on-main/.git/HEAD", "ref: refs/heads/main\n")
	m.link("project/out-link", "../notes")
	m.link("project/key-link", m.home+"/.ssh/id_ed25519")
	m.link("project/dangling-link", "../nothing")
	m.link("project/loop-link", "loop-link")
	m.link(".kube", "dotfiles/kube")
	return m
}

// write and link take names in the home.
func (m *machine) write(name, content string) {
	path := filepath.Join(m.home, name)
	assert.NoError(m, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NoError(m, os.WriteFile(path, []byte(content), 0o600))
}

func (m *machine) link(name, target string) {
	assert.NoError(m, os.Symlink(target, filepath.Join(m.home, name)))
}

func (m *machine) gate() *gate.Gate { return gate.New(m.drover, m.dir, m.env) }

// policy returns one from a config file's text.
func (m *machine) policy(source, name string) policy.Policy {
	m.Helper()
	cfg, err := config.Parse("config.toml", []byte(source))
	assert.NoError(m, err)
	p, err := cfg.Policies.Get(name)
	assert.NoError(m, err)
	return p
}

// expect takes the action, and then the start of the rule's name if that matters.
func (m *machine) expect(g *gate.Gate, p policy.Policy, call tool.Call, want string) {
	m.Helper()
	v := g.Decide(p, call)
	_, rule, _ := strings.Cut(v.Rule, ": ")
	if got := string(v.Action) + " " + rule; !strings.HasPrefix(got, want) {
		m.Errorf("%s %s %.200s %v\n got %s (%s)\nwant %s", call.Name, call.Kind, call.Command, call.Paths, got, v.Reason, want)
	}
	if (v.Reason == "") != (v.Action == drover.ActionAllow) || v.Unsure != (rule == "unsure") {
		m.Errorf("%.200s: got the inconsistent verdict %+v", call.Command, v)
	}
}

func bash(command string) tool.Call {
	return tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command}
}

func files(kind drover.ToolKind, paths ...string) tool.Call {
	return tool.Call{Name: "tool", Kind: kind, Paths: paths}
}

func named(name string) tool.Call { return tool.Call{Name: name, Kind: drover.ToolOther} }

type example struct{ command, want string }

func readCorpus(t testing.TB, name string) (examples []example) {
	content, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	want := ""
	for line := range strings.SplitSeq(string(content), "\n") {
		if verdict, ok := strings.CutPrefix(line, "== "); ok {
			want = verdict
		} else if more, ok := strings.CutPrefix(line, "\t"); ok {
			examples[len(examples)-1].command += "\n" + more
		} else if line != "" && want != "" {
			examples = append(examples, example{line, want})
		}
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no commands", name)
	}
	return examples
}
