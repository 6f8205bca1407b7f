package confine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// A desk is a home in which confinements are described, and none is run.
type fixture string

// newFixture runs a script in it.
func newFixture(t *testing.T, script string) fixture {
	t.Helper()
	dir := home.Resolve(t.TempDir())
	cmd := exec.Command("/bin/sh", "-ec", "mkdir project state; "+script)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return fixture(dir)
}

// expand replaces each ~.
func (d fixture) expand(text string) string { return strings.ReplaceAll(text, "~", string(d)) }

func (d fixture) describe(kind drover.Sandbox, dir string, f agent.Footprint, env ...string) (confine.Confined, error) {
	spec := proc.Spec{Env: strings.Split(d.expand(strings.Join(append(env, "HOME=~"), "\n")), "\n")}
	box := confine.New(home.Home{Dir: d.expand("~/state"), Config: d.expand("~/state/config.toml")}, config.Default(), "")
	return box.With(sandbox.Mechanism{Kind: kind}).Describe(spec, confine.Place{Dir: d.expand(dir)}, f, config.Agent{Name: "mine"})
}

func TestFoldersThatAreRefused(t *testing.T) {
	d := newFixture(t, "mkdir -p .ssh state/worktrees/task keeps; touch keeps/key; ln -s .ssh link")
	for dir, want := range map[string]string{
		"/": "holds all of your home", "~": "holds all of your home", filepath.Dir(string(d)): "holds all of your home",
		"~/.ssh": "holds credentials", "~/state": "drover's own state", "~/state/worktrees": "drover's own state",
		"~/link": "has become a link", "~/keeps": "Landlock cannot hide it", "~/project": "", "~/state/worktrees/task": "",
	} {
		_, err := d.describe(drover.SandboxLandlock, dir, agent.Footprint{}, "KUBECONFIG=~/keeps/key")
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", dir, err, want)
		}
		if _, err := d.describe(drover.SandboxNone, dir, agent.Footprint{}); err != nil {
			t.Errorf("without a sandbox %s gave %v", dir, err)
		}
	}
}

func TestATrackedCredentialIsRefused(t *testing.T) {
	d := newFixture(t, "cd project; git init -q; mkdir aws sample; touch aws/credentials netrc key sample/key; git add aws netrc sample")
	for variable, refused := range map[string]bool{"NETRC=~/project/netrc": true, "GNUPGHOME=~/project/aws": true, "KUBECONFIG=~/project/key": false} {
		_, err := d.describe(drover.SandboxNamespaces, "~/project", agent.Footprint{}, variable)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "git tracks it") {
			t.Errorf("%s gave %v", variable, err)
		}
	}
}

func TestGitFolder(t *testing.T) {
	d := newFixture(t, `
		git config --global user.name Test; git config --global user.email test@example.com
		git init -q library; git -C library commit -q --allow-empty -m one
		cd project; git init -q; git commit -q --allow-empty -m one; mkdir deep; git worktree add -q ~/linked
		git -c protocol.file.allow=always submodule -q add ~/library lib/one
		forge() { mkdir ~/$1; echo "gitdir: $2" >~/$1/.git; }
		forge to-main ~/project/.git; forge to-linked ~/project/.git/worktrees/linked; forge to-module ~/project/.git/modules/lib/one
		forge to-task ~/state/worktrees/a; mkdir -p ~/state/worktrees/a; echo ~/to-task/.git >~/state/worktrees/a/gitdir
		forge to-hidden ~/state/worktrees/a; echo "worktree = $HOME/to-hidden" >~/state/worktrees/a/config
		mkdir ~/pipe ~/link; mkfifo ~/pipe/.git; ln -s ~/project/.git ~/link/.git
		mkdir -p ~/stub/.git ~/stub/deep deep/stub/.git; git init -q ~/damaged; rm ~/damaged/.git/HEAD`)
	for dir, want := range map[string]string{
		"~/project": "~/project/.git", "~/project/deep": "~/project/.git", "~/linked": "~/project/.git", "~/project/lib/one": "~/project/.git/modules/lib/one",
		"~/to-main": "", "~/to-linked": "", "~/to-module": "", "~/to-task": "", "~/pipe": "", "~/link": "",
		"~/stub/deep": "", "~/project/deep/stub": "~/project/.git", "~/damaged": "~/damaged/.git",
	} {
		if got := confine.GitFolder(d.expand(dir)); got != d.expand(want) {
			t.Errorf("%s has the git folder %q, want %q", dir, got, want)
		}
	}
	c, err := d.describe(drover.SandboxNamespaces, "~/to-hidden", agent.Footprint{})
	if assert.NoError(t, err); c.Spec.Sandbox.Access(d.expand("~/state/worktrees/a")) != sandbox.Hidden {
		t.Error("a forged .git opens another task's checkout")
	}
}

func TestWhatAnAgentPaysBy(t *testing.T) {
	d := newFixture(t, `
		mkdir .aws .codex .claude dotfiles; touch dotfiles/aws dotfiles/login .claude/.credentials.json
		ln -s ~/dotfiles/aws .aws/credentials; ln -s ~/dotfiles/login .codex/auth.json
		echo 'model_provider = "amazon-bedrock"' >bedrock; echo '# model_provider = "amazon-bedrock"' >comment; echo 'env_key = "GITHUB_TOKEN"' >key`)
	setting := func(name string) agent.Footprint {
		return agent.Footprint{Settings: []agent.Setting{{Path: d.expand(name)}}}
	}
	clouds := agent.Footprint{Clouds: map[string]string{"ON": "bedrock", "OFF": "vertex"}}
	for name, c := range map[string]struct {
		footprint agent.Footprint
		want      string
	}{
		"nothing":             {},
		"a variable's cloud":  {clouds, "AWS_SESSION_TOKEN ~/.aws/credentials"},
		"a setting's cloud":   {setting("~/bedrock"), "AWS_SESSION_TOKEN ~/.aws/credentials"},
		"a comment":           {setting("~/comment"), ""},
		"a setting's key":     {setting("~/key"), "GITHUB_TOKEN"},
		"a key":               {agent.Footprint{Keys: []string{"GOOGLE_API_KEY"}}, "GOOGLE_API_KEY"},
		"a login, via a link": {agent.Footprint{State: []string{d.expand("~/.codex")}, Logins: []string{d.expand("~/.codex/auth.json")}}, "~/.codex/auth.json"},
	} {
		confined, err := d.describe(drover.SandboxNamespaces, "~/project", c.footprint, "ON=1", "OFF=0", "AWS_SESSION_TOKEN=x", "GITHUB_TOKEN=x", "GOOGLE_API_KEY=x")
		assert.NoError(t, err)
		got := slices.DeleteFunc([]string{
			"AWS_SESSION_TOKEN", "GITHUB_TOKEN", "GOOGLE_API_KEY", "~/.aws/credentials", "~/.codex/auth.json", "~/.claude/.credentials.json",
		}, func(name string) bool {
			if name[0] == '~' {
				return confined.Spec.Sandbox.Access(home.Resolve(d.expand(name))) == sandbox.Hidden
			}
			return confined.Spec.Getenv(name) == ""
		})
		if strings.Join(got, " ") != c.want {
			t.Errorf("an agent that pays by %s gets %q, want %q", name, got, c.want)
		}
	}
}

func TestHint(t *testing.T) {
	d := newFixture(t, "mkdir -p .aws .colima data bin project/.git; touch .aws/credentials .colima/docker.sock bin/tool project/.git/config; chmod +x bin/tool")
	c, err := d.describe(drover.SandboxNamespaces, "~/project", agent.Footprint{}, "NPM_TOKEN=x")
	assert.NoError(t, err)
	for output, want := range map[string]string{
		"mkdir: cannot create directory ‘~/data/a b/c’: Read-only file system":    `write = ["~/data"]`,
		"Error: EROFS: read-only file system, mkdir '~/.tool/cache'":              `write = ["~/.tool"]`,
		"failed to create `~/data/x`\n\nCaused by:\n  Permission denied":          `write = ["~/data"]`,
		"error: could not write config file .git/config: Device or resource busy": `keeps ~/project/.git/config read-only on purpose`,
		"open ~/.aws/credentials: no such file or directory":                      `read = ["~/.aws/credentials"]`,
		"Cannot connect to the Docker daemon at unix://~/.colima/docker.sock.":    `read = ["~/.colima/docker.sock"]`,
		"NPM_TOKEN is not set": `env = ["NPM_TOKEN"]`,

		"FAIL: want 1, got 2 in ~/data/x":           "",
		"cat: ~/data/x: No such file or directory":  "",
		"cat: ~/.aws/x: No such file or directory":  "",
		"~/project/run.sh: Permission denied":       "",
		"~/bin/tool: Operation not permitted":       "",
		"ls: cannot open '~/state': EACCES (state)": "",
	} {
		if got := c.Hint(d.expand(output)); (got == "") != (want == "") || !strings.Contains(got, d.expand(want)) {
			t.Errorf("%q gave %q, want %s", output, got, want)
		}
	}
	if got := c.StartHint(d.expand("mkdir ~/.mine: read-only file system")); !strings.Contains(got, d.expand(`write = ["~/.mine"] under [agents.mine]`)) {
		t.Errorf("an agent that cannot write its state gave %q", got)
	}
}

func TestWithoutLogins(t *testing.T) {
	for npmrc, want := range map[string]string{
		"\uFEFFregistry = https://a.test/\r\nsave-exact=true":    "registry = https://a.test/\nsave-exact=true\n",
		"registry=https://me:p@ss@a.test/":                       "registry=https://a.test/\n",
		"@tokens:registry=https://a.test/@tokens/":               "@tokens:registry=https://a.test/@tokens/\n",
		"//a.test/:_authToken=${PASSED}\n//b.test/:_auth=${NOT}": "//a.test/:_authToken=${PASSED}\n",

		"//a.test/:_authToken=x\n//a.test/:_password=x\n_auth = x\nkey=x\notp=1\nMY_TOKEN=x\nproxy-password=x": "",
		"# _auth=x\n; old=x\nx": "",
	} {
		if got := confine.WithoutLogins(npmrc, []string{"PASSED"}); got != want {
			t.Errorf("%q became %q, want %q", npmrc, got, want)
		}
	}
}
