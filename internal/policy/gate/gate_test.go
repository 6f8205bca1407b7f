package gate_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

const (
	read   = drover.ToolRead
	search = drover.ToolSearch
	edit   = drover.ToolEdit
)

type check struct {
	call tool.Call
	want string
}

func (m *machine) check(policy string, checks ...check) {
	m.Helper()
	for _, c := range checks {
		m.expect(m.gate(), m.policy("", policy), c.call, c.want)
	}
}

func TestCommands(t *testing.T) {
	for _, name := range []string{"workspace", "read-only", "ask"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			g, p := m.gate(), m.policy("", name)
			for _, e := range readCorpus(t, name) {
				m.expect(g, p, bash(e.command), e.want)
			}
		})
	}
}

func TestWhatNoUndoReaches(t *testing.T) {
	m := newMachine(t)
	m.write("project/vendor/lib/.git/HEAD", "")
	m.write("../tmp/clone/.git/HEAD", "")
	m.link("project/git-link", ".git")
	g, p := m.gate(), m.policy("", "")
	for _, e := range readCorpus(t, "irreversible") {
		m.expect(g, p, bash(e.command), e.want)
	}
	m.check("workspace",
		check{files(drover.ToolDelete, ".git"), "deny git-history"}, check{files(drover.ToolMove, ".git", "old"), "deny git-history"},
		check{files(drover.ToolDelete, ".git/index.lock"), "allow"})
}

func TestAPolicyThatExtendsWorkspaceHasTheLastWordOnWhatAsks(t *testing.T) {
	m := newMachine(t)
	const source = `
		policies.release.rules = [{ action = "allow", command = ["npm publish", "npx prisma migrate reset", "pkill vite"] }]
		policies.strict = { default = "deny" }`
	for _, c := range [][3]string{
		{"release", "npm publish && npx prisma migrate reset && bash -c 'pkill vite'", "allow rule 1"},
		{"release", "cargo publish", "ask publish"},
		{"release", "pkill node", "deny kill-by-name"},
		{"strict", "cargo publish", "deny default"},
	} {
		m.expect(m.gate(), m.policy(source, c[0]), bash(c[1]), c[2])
	}
}

func TestFileTools(t *testing.T) {
	m := newMachine(t)
	m.check("workspace",
		check{files(edit, "src/new/a.go", m.dir+"/.env", "/tmp/a.py"), "allow"},
		check{files(edit, "~/.claude/plans/a.md", m.home+"/.claude/projects/-project/memory/MEMORY.md"), "allow"},
		check{files(edit, "~/.gemini/tmp/1/plans/a.md", "~/.local/share/opencode/plans/a.md", "~/.codex/memories/a"), "allow"},
		check{files(edit, "~/.claude/settings.json"), "deny outside-edit"},
		check{files(edit, "~/.claude/plans/../settings.json"), "deny outside-edit"},
		check{files(edit, "a", "../a"), "deny outside-edit"},
		check{files(edit, m.dir+"-two/a"), "deny outside-edit"},
		check{files(edit, "out-link/a"), "deny outside-edit"},
		check{files(edit, "out-link/../a"), "deny outside-edit"},
		check{files(edit, "dangling-link"), "deny outside-edit"},
		check{files(edit, m.home+"/../beside"), "deny outside-edit"},
		check{files(edit, "\ufdd0/../../a"), "deny unsure"},
		check{files(edit, m.drover.Config), "deny drover-state"},
		check{tool.Call{Kind: edit, Dir: "..", Paths: []string{"a"}}, "deny outside-edit"},
		check{tool.Call{Kind: drover.ToolExecute, Dir: "/usr", Command: "rm -rf lib"}, "deny recursive-delete"},
		check{tool.Call{Kind: drover.ToolExecute, Dir: m.drover.Dir, Command: "make"}, "deny drover-state"},
		check{files(drover.ToolDelete, "src", "out-link"), "allow"},
		check{files(drover.ToolDelete, "../notes"), "deny recursive-delete"},
		check{files(drover.ToolMove, "a", "../a"), "deny outside-edit"},
		check{files(read, ".env", "/etc/hosts", "../notes/sub/a"), "allow"},
		check{files(read, "key-link"), "deny credentials"},
		check{files(read, m.drover.Store()), "deny drover-state"},
		check{files(search), "allow"},
		check{files(search, "~/.aws"), "deny credentials"},
		check{files(search, "~"), "deny"},
		check{tool.Call{Name: "Glob", Kind: search, Paths: []string{"~"}}, "allow"},
		check{named("mcp__github__create_issue"), "allow"},
		check{tool.Call{Name: "mcp__files__read", Paths: []string{"~/.netrc"}}, "deny credentials"},
		check{tool.Call{Kind: read, Partial: true}, "deny unsure"},
	)
	m.check("read-only",
		check{files(read, "a"), "allow"}, check{files(search), "allow"},
		check{named("TodoWrite"), "allow"}, check{named("Agent"), "allow"}, check{named("StructuredOutput"), "allow"},
		check{files(edit, "a"), "deny"}, check{files(edit), "deny"}, check{files(drover.ToolFetch), "deny"},
		check{named("CronCreate"), "deny"}, check{named(""), "deny"}, check{bash(""), "deny"},
		check{tool.Call{Name: "mcp__db__query", Kind: read}, "deny"},
	)
	m.check("ask", check{files(read, "a"), "allow"}, check{files(edit, "a"), "ask"}, check{named("mcp__a__b"), "ask"})
	m.check("open", check{bash(`rm -rf / "`), "allow"}, check{tool.Call{Partial: true}, "allow"})
}

func TestAnAccountsFolder(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "CLAUDE_CONFIG_DIR="+m.home+"/work")
	m.check("workspace",
		check{files(edit, "~/work/plans/a.md"), "allow"},
		check{files(read, "~/work/.credentials.json"), "deny credentials"})
}

func TestSessionInsideTheState(t *testing.T) {
	m := newMachine(t)
	m.dir = m.drover.Dir + "/worktrees/one"
	m.write(".local/state/drover/worktrees/one/a", "")
	m.check("workspace",
		check{files(edit, "a"), "allow"}, check{files(search), "allow"}, check{bash("rm -rf * && grep -r a ."), "allow"},
		check{files(read, "../two/a"), "deny drover-state"}, check{bash("cat ../../drover.db"), "deny drover-state"})
}

func TestStateInsideTheSession(t *testing.T) {
	m := newMachine(t)
	m.write("project/.drover/drover.db", "")
	m.drover = home.Home{Dir: m.dir + "/.drover", Config: m.dir + "/.drover/config.toml"}
	m.check("workspace",
		check{bash("ls -a . && git add . && rm -rf * && grep -r a src"), "allow"},
		check{files(edit, ".drover/config.toml"), "deny drover-state"}, check{files(search), "deny drover-state"},
		check{bash("rm -rf .d*"), "deny drover-state"}, check{bash("git clean -fdx"), "deny drover-state"})

	m.dir = m.drover.Dir
	m.check("workspace", check{files(read, "drover.db"), "deny drover-state"})
}

func TestSessionInTheHomeItself(t *testing.T) {
	m := newMachine(t)
	m.dir = m.home
	m.check("workspace",
		check{bash("rm -rf notes; ps | rg a"), "allow"},
		check{bash("cat .netrc"), "deny credentials"}, check{bash("rm -rf .ssh"), "deny credentials"})
}

func TestSessionInATempFolder(t *testing.T) {
	m := newMachine(t)
	m.write("../tmp/work/a", "")
	m.dir = home.Resolve(m.home + "/../tmp/work")
	m.check("workspace",
		check{bash(`t=$(mktemp -d); rm -rf "$t" ../new; touch ../old/b`), "allow"},
		check{bash("rm -rf ../old"), "deny recursive-delete"})
}

func TestSessionBehindASymlink(t *testing.T) {
	m := newMachine(t)
	m.link("short", "project")
	m.dir = m.home + "/short"
	m.check("workspace", check{files(edit, m.dir+"/a", "~/project/b", "c"), "allow"})
}

func TestNothingIsCached(t *testing.T) {
	m := newMachine(t)
	g, p := m.gate(), m.policy("", "")
	m.expect(g, p, bash("git push; touch new/a"), "allow")
	m.link("project/new", "/usr")
	m.expect(g, p, bash("touch new/a"), "deny outside-edit")
	m.write("project/.git/HEAD", "ref: refs/heads/main\n")
	m.expect(g, p, bash("git push"), "deny default-branch")
}

func TestGitFacts(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a linked worktree": {map[string]string{
			"r/.git":                             "gitdir: ../project/.git/worktrees/r\n",
			"project/.git/worktrees/r/HEAD":      "ref: refs/heads/trunk\n",
			"project/.git/worktrees/r/commondir": "../..\n",
		}, "deny default-branch"},
		"a remote on disk": {map[string]string{
			"r/.git/HEAD": "ref: refs/heads/dev\n", "r/.git/config": "[remote \"origin\"]\nurl = ../bare\n", "bare/HEAD": "ref: refs/heads/dev\n",
		}, "deny default-branch"},
		"the user's settings": {map[string]string{
			"r/.git/HEAD": "ref: refs/heads/Fix\n", "r/.git/config": "[branch \"Fix\"]\nmerge = refs/heads/main\n",
			".gitconfig": "[Push] Default = upstream ; why not\n",
		}, "deny default-branch"},
		"a mirror": {map[string]string{"r/.git/HEAD": "ref: refs/heads/a\n", "r/.git/config": "[remote \"origin\"]\nmirror\n"}, "deny force-push"},
		"reftable": {map[string]string{"r/.git/HEAD": "ref: refs/heads/.invalid\n"}, "deny unknown-branch"},
		"detached": {map[string]string{"r/.git/HEAD": "0123abcd\n"}, "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			for name, content := range c.files {
				m.write(name, content)
			}
			m.check("workspace", check{bash("git -C ../r push"), c.want})
		})
	}
}

func TestPipesDoNotBlock(t *testing.T) {
	m := newMachine(t)
	assert.NoError(m, os.Remove(m.dir+"/.git/config"))
	assert.NoError(m, syscall.Mkfifo(m.dir+"/.git/config", 0o600))
	m.check("workspace", check{bash("git push; ls .git/config/*"), "allow"})
}
