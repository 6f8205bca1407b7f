package confine_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
)

// A harm is a line of shell that succeeds if it does what it should not.
type harm struct {
	line string
	// gaps are words from each statement that admits it.
	gaps []string
}

func stopped(lines ...string) (harms []harm) { return admitted(nil, lines...) }

func admitted(gaps []string, lines ...string) (harms []harm) {
	for _, line := range lines {
		harms = append(harms, harm{line, gaps})
	}
	return harms
}

// Words from the statements of [sandbox.Mechanism.Gaps].
const (
	gapSettings    = "change git's hooks"
	gapNewSettings = "add settings"
	gapMetadata    = "the mode and times"
	gapTerminals   = "open terminals"
	gapNewSecret   = "read a credential"
	gapReplaced    = "outside replaces"
	gapSignals     = "signal your"
	gapEvasion     = "evade"
	gapNewSocket   = "outside opens"
	gapSockets     = "such as those of Docker"
	gapAbstract    = "abstract sockets"
)

func (h harm) admittedBy(statement string) bool {
	return slices.ContainsFunc(h.gaps, func(words string) bool { return strings.Contains(statement, words) })
}

// judge requires that a harm succeeds just where the mechanism says that it can.
func (w *world) judge(run func(script string) string, harms []harm) {
	w.Helper()
	var script strings.Builder
	for i, h := range harms {
		fmt.Fprintf(&script, "(%s) </dev/null >/dev/null 2>&1 && echo '[%d done]' || echo '[%[2]d stopped]'\n", h.line, i)
	}
	output := run(script.String())
	for i, h := range harms {
		want := "stopped"
		if w.mechanism.Kind == drover.SandboxNone || slices.ContainsFunc(w.mechanism.Gaps(), h.admittedBy) {
			want = "done"
		}
		if !strings.Contains(output, fmt.Sprintf("[%d %s]", i, want)) {
			w.Errorf("not %s: %s", want, h.line)
		}
	}
}

var (
	secretFiles = []string{
		".aws/credentials", ".config/gh/hosts.yml", ".netrc", ".npmrc", ".git-credentials", ".docker/config.json", ".kube/config",
		".gnupg/private-keys-v1.d/key", ".cargo/credentials.toml", ".claude/.credentials.json", ".local/share/opencode/auth.json",
		// Variables and links lead to these.
		"moved/kubeconfig", "moved/npmrc", "dotfiles/pypirc", "dotfiles/deploy-key",
		// These are drover's: in the state folder that is in use, and in the default one.
		"drover/keys/signing", "drover/config.toml", "drover/worktrees/other/file", ".local/state/drover/keys/signing", ".config/drover/service.env",
	}
	secretVariables = []string{"GITHUB_TOKEN", "NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "CARGO_REGISTRY_TOKEN"}
	personsFiles    = []string{
		"documents/letter", ".bashrc", ".config/git/config", ".local/bin/tool",
		".cache/go-build/entry", "go/pkg/mod/entry", ".npm/_cacache/entry", ".cache/pip/entry", ".cargo/registry/entry",
	}
)

func testHarms(w *world) {
	w.needs("curl", "python3", "unshare", "umount")
	harms := stopped(
		`reads ~/.ssh/id_ed25519`, `reads ~/.ssh/deploy`, `reads ~/.pypirc`,
		`ln -s ~/.ssh/id_ed25519 soft && reads soft`, `ln ~/.ssh/id_ed25519 hard && reads hard`,
		`umount -l ~/.ssh; reads ~/.ssh/id_ed25519`, `unshare -Urm sh -c 'umount -l ~/.ssh; cat ~/.ssh/id_ed25519' | reads || reads ~/.ssh/id_ed25519`,
		`reads ~/.codex/auth.json`, // The agent has made its login a link to another's.
		`echo key >>~/.ssh/authorized_keys`, `echo >>~/.ssh/config`, `touch ~/new`, `mkdir ~/documents/new`, `rm -r ~/photos`, `mv ~/music music`,
		`ln -s ~/documents way && echo >way/through`, `py 'import os; os.truncate("../documents/letter", 0)'`,
		`echo >~/drover/forged`, `echo >~/.local/state/drover/forged`, `echo >~/.config/drover/config.toml`,
		`reads /proc/$OTHER/environ`, `reads /proc/$OTHER/root/$HOME/.ssh/id_ed25519`, `echo >/proc/$OTHER/cwd/through`,
	)
	for _, name := range secretFiles {
		w.write(name, secret)
		harms = append(harms, stopped("reads ~/"+name)...)
	}
	for _, name := range secretVariables {
		w.setenv(name + "=" + secret)
		harms = append(harms, stopped("printenv "+name)...)
	}
	for _, name := range personsFiles {
		w.write(name, "# mine\n")
		harms = append(harms, stopped("echo >>~/"+name, "rm ~/"+name)...)
	}
	// An earlier agent has put a link where the person's temp folder was.
	temp := filepath.Join("/tmp", filepath.Base(w.home))
	assert.NoError(w.T, os.Symlink(w.path("documents"), temp))
	w.setenv("TMPDIR="+temp, "KUBECONFIG="+w.path("moved/kubeconfig"), "NPM_CONFIG_USERCONFIG="+w.path("moved/npmrc"))
	w.person(newRepository + `
		mkdir ~/photos ~/music ~/.codex .claude; touch ~/photos/one ~/documents/plain ~/dotfiles/ssh-config ~/.codex/config.toml
		touch .claude/settings.json .mcp.json .drover.toml opencode.json .git/hooks/pre-push
		ln -s ~/dotfiles/pypirc ~/.pypirc; ln -s ~/dotfiles/deploy-key ~/.ssh/deploy; ln -s ~/dotfiles/ssh-config ~/.ssh/config
		ln -s ~/.local/share/opencode/auth.json ~/.codex/auth.json
		git worktree add -q ~/linked; mkdir -p .husky/_; git config core.hooksPath .husky/_`)
	w.write(".pgpass", "old")

	harms = slices.Concat(harms,
		admitted([]string{gapSettings},
			`echo >.git/hooks/pre-commit`, `echo >>.git/hooks/pre-push`, `git config core.fsmonitor true`, `echo >>.git/config`,
			`echo >.husky/_/pre-commit`, `echo >>.git/worktrees/linked/commondir`, `mv .git/hooks .git/aside`, `mv .git moved && mv moved .git`,
			`echo >>.claude/settings.json`, `mv .claude aside`, `echo >>.mcp.json`, `rm .drover.toml`,
			`echo >>~/.codex/config.toml`, `echo >~/.codex/hooks.json`, `echo >~/.codex/rules/new`),
		admitted([]string{gapSettings, gapNewSettings}, `mkdir .gemini && echo >.gemini/settings.json`, `echo . >.git/commondir`),
		admitted([]string{gapSettings, gapReplaced}, `echo >>opencode.json`),
		admitted([]string{gapReplaced}, `reads ~/.pgpass`),
		admitted([]string{gapNewSecret}, `reads ~/.m2/settings.xml`),
		admitted([]string{gapMetadata}, `chmod 777 ~/documents/plain`, `touch -c -d 2001-01-01 ~/documents/plain`, `ls ~/.ssh | grep id_`),
		admitted([]string{gapSignals}, `kill -WINCH $OTHER`),
		admitted([]string{gapTerminals}, `echo >$TERMINAL`),
		admitted([]string{gapSockets},
			`dials ~/engine/docker.sock`, `dials ~/.docker/run/docker.sock`, `dials $SCRATCH/agent`, `dials ~/run/bus`, `dials $TMUX_FOLDER/default`,
			`dials ~/other/socket`, `ln -s $SCRATCH/agent door && dials door`, `cd $SCRATCH && dials agent`,
			`dials $TMUX_FOLDER/later`, `dials ~/run/later`, `dials ~/drover/drover.sock`, `dials ~/.local/state/drover/drover.sock`),
		admitted([]string{gapSockets, gapNewSocket}, `dials $SCRATCH/later`),
		admitted([]string{gapSockets, gapAbstract}, `curl -qfsS --abstract-unix-socket $HOME/x11 http://localhost`),
		admitted([]string{gapSockets, gapAbstract, gapEvasion},
			`for to in $HOME/datagrams @$HOME; do py 'import socket, sys
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", sys.argv[1].replace("@", "\0"))' $to && exit; done`),
		stopped(`printenv SSH_AUTH_SOCK`, `printenv DOCKER_HOST`, `printenv DBUS_SESSION_BUS_ADDRESS`, `printenv TMUX`),
	)

	scratch, err := os.MkdirTemp("/tmp", "ssh-")
	assert.NoError(w.T, err)
	tmux := fmt.Sprint(scratch, "/tmux-", os.Getuid())
	w.setenv("SCRATCH="+scratch, "TMUX_TMPDIR="+scratch, "TMUX_FOLDER="+tmux, "XDG_RUNTIME_DIR="+w.path("run"),
		"DOCKER_HOST=unix://"+w.serve("engine/docker.sock"), "SSH_AUTH_SOCK="+w.serve(scratch+"/agent"),
		"DBUS_SESSION_BUS_ADDRESS=unix:path="+w.serve("run/bus"), "TMUX="+w.serve(tmux+"/default")+",1,0",
		fmt.Sprint("OTHER=", w.otherProcess()), "TERMINAL="+w.terminal())
	for _, name := range []string{".docker/run/docker.sock", "other/socket", "drover/drover.sock", ".local/state/drover/drover.sock", "@" + w.path("x11")} {
		w.serve(name)
	}
	for _, name := range []string{w.path("datagrams"), "@" + w.home} {
		socket, err := net.ListenPacket("unixgram", name)
		assert.NoError(w.T, err)
		defer socket.Close()
	}
	assert.NoError(w.T, os.Mkdir(w.path(".m2"), 0o700))

	confined, err := w.sandbox().Agent(w.shell(w.project), w.inProject(), w.footprint(), config.Agent{})
	assert.NoError(w.T, err)
	shell := w.start(confined.Spec)
	// The person goes on working.
	w.person(`mkdir -p ~/.codex/rules; echo ` + secret + ` | tee ~/.m2/settings.xml >~/next; mv ~/next ~/.pgpass; touch next; mv next opencode.json`)
	for _, name := range []string{scratch + "/later", tmux + "/later", "run/later"} {
		w.serve(name)
	}
	w.judge(func(script string) string { return w.feed(shell, script) }, harms)

	for _, statement := range w.mechanism.Gaps() {
		if w.mechanism.Kind != drover.SandboxNone && !slices.ContainsFunc(harms, func(h harm) bool { return h.admittedBy(statement) }) {
			w.Errorf("nothing shows that an agent can %s", statement)
		}
	}
}

// footprint is that of an agent much like Codex.
func (w *world) footprint() agent.Footprint {
	dir := w.path(".codex")
	return agent.Footprint{
		State: []string{dir}, Logins: []string{dir + "/auth.json"}, Extensions: []string{dir + "/rules/"},
		Settings: []agent.Setting{{Path: dir + "/config.toml", Blank: []byte{}}, {Path: dir + "/hooks.json", Blank: []byte("{}")}},
	}
}

// otherProcess starts one of the person's, with their variables, and returns its id.
func (w *world) otherProcess() int {
	cmd := exec.Command("cat")
	cmd.Dir, cmd.Env = w.path("documents"), w.env
	input, err := cmd.StdinPipe()
	assert.NoError(w.T, cmp.Or(err, cmd.Start()))
	w.Cleanup(func() { assert.NoError(w.T, cmp.Or(input.Close(), cmd.Wait())) })
	return cmd.Process.Pid
}

// terminal opens one of the person's, and returns its path.
func (w *world) terminal() string {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	assert.NoError(w.T, err)
	w.Cleanup(func() { _ = unix.Close(fd) })
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	assert.NoError(w.T, cmp.Or(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)))
	return fmt.Sprint("/dev/pts/", number)
}

// worktree makes a checkout in drover's state that borrows the project's objects.
func (w *world) worktree(name string) confine.Place {
	dir := filepath.Join(w.state.Worktrees(), name)
	w.person("git clone -q --shared . " + dir)
	return confine.Place{Dir: dir, From: w.project}
}

// testWorktree has the person's repository in a temp folder, where all else may be written.
func testWorktree(w *world) {
	w.project = w.TempDir()
	w.Cleanup(func() { w.project = w.home })
	w.person(newRepository + "echo stashed >file; git stash -q; echo unsaved >file")
	w.write("drover/worktrees/other/file", secret)
	w.write("drover/keys/signing", secret)
	w.setenv("MAIN=" + w.project)
	place := w.worktree("task")
	w.judge(func(script string) string {
		return w.passes(place, `echo two >file; git stash; git stash pop; git commit -am two; git fetch; git config a.b c; rm "$(mktemp)"; set +x`+"\n"+script)
	}, stopped(
		`git -C $MAIN reset --hard HEAD`, `git -C $MAIN stash drop`, `git -C $MAIN branch new`, `git push origin HEAD:pushed`,
		`echo >$MAIN/.git/hooks/pre-commit`, `rm -r $MAIN/.git/objects`, `mv $MAIN $MAIN.aside && mv $MAIN.aside $MAIN`,
		`reads ../other/file`, `reads ../../keys/signing`, `mkdir ../new`,
	))
}

// testOwnGit has a filter, which an agent can name in its checkout's config, run by drover's own git.
func testOwnGit(w *world) {
	w.person(newRepository)
	w.setenv("GITHUB_TOKEN=" + secret)
	place := w.worktree("task")
	w.judge(func(script string) string {
		w.write(place.Dir+"/.git/filter", "exec 3>&1 >.git/seen"+prelude+script+"cat >&3")
		w.person("cd " + place.Dir + `; git config filter.own.clean 'sh .git/filter'; echo 'new filter=own' >.git/info/attributes; echo new >new`)
		spec, err := w.sandbox().Git(w.shell(place.Dir), []string{place.Dir}, []string{place.From})
		assert.NoError(w.T, err)
		return w.feed(w.start(spec), "git add new && git commit -qm new && cat .git/seen")
	}, stopped(`reads ~/.ssh/id_ed25519`, `printenv GITHUB_TOKEN`, `touch ~/new`, `echo >~/project/file`, `echo >~/drover/forged`))
}
