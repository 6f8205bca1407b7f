package manager_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

const odd = `/a b/"q"/50%h/$HOME/<&>/back\slash/é`

func shell(system, program string, env map[string]string) manager.Shell {
	return manager.Shell{OS: system, Program: program, Getenv: func(name string) string { return env[name] }}
}

func oddPlan(t *testing.T, system string) manager.Plan {
	t.Helper()
	plan, err := manager.NewPlan(home.Home{Dir: odd, Config: "/c.toml"}, shell(system, "/my bin/100%/$x/drover", map[string]string{
		"HOME": "/nobody", "PATH": ".:" + odd + "::bin", "DROVER_HOME": "relative",
		"ANTHROPIC_API_KEY": "hunter2", "HTTPS_PROXY": "http://me:hunter2@proxy", "DROVER_TOKEN": "hunter2",
	}))
	assert.NoError(t, err)
	return plan
}

func TestAUnitQuotesOddPathsAndHasNoSecret(t *testing.T) {
	var got []string
	for line := range strings.Lines(oddPlan(t, "linux").Text) {
		if strings.HasPrefix(line, "E") {
			got = append(got, strings.TrimSpace(line))
		}
	}
	assert.Equal(t, []string{
		`ExecStart="/my bin/100%%/$x/drover" "serve" "--managed" "--state" "/a b/\"q\"/50%%h/$$HOME/<&>/back\\slash/é" "--config" "/c.toml"`,
		`Environment="PATH=/a b/\"q\"/50%%h/$HOME/<&>/back\\slash/é"`,
		`Environment="DROVER_HOME=/a b/\"q\"/50%%h/$HOME/<&>/back\\slash/é"`,
		`Environment="HOME=/nobody"`,
	}, got)
}

func TestAPropertyListReadsBackAsItWasGiven(t *testing.T) {
	var list struct {
		Command []string `xml:"dict>array>string"`
		Env     []string `xml:"dict>dict>string"`
	}
	assert.NoError(t, xml.Unmarshal([]byte(oddPlan(t, "darwin").Text), &list))
	assert.Equal(t, []string{"/my bin/100%/$x/drover", "serve", "--managed", "--state", odd, "--config", "/c.toml"}, list.Command)
	assert.Equal(t, []string{odd, odd, "/nobody"}, list.Env)
}

func TestEachHomeHasItsOwnService(t *testing.T) {
	files := map[string]bool{}
	for _, dir := range []string{"/nobody/.local/state/drover", "/one", "/two"} {
		s, err := manager.Locate(home.Home{Dir: dir}, shell("linux", "/drover", map[string]string{"HOME": "/nobody"}))
		assert.NoError(t, err)
		files[s.File] = true
	}
	assert.Equal(t, []any{3, true}, []any{len(files), files["/nobody/.config/systemd/user/drover.service"]})
}

func TestPlansThatCouldNotWorkAreRefused(t *testing.T) {
	for _, c := range []struct{ system, program, path, want string }{
		{"linux", "/tmp/go-build123/b001/exe/drover", "/bin", "go run"},
		{"darwin", "/cache/ab/" + strings.Repeat("ab", 32) + "-d/drover", "/bin", "go run"},
		{"linux", "/it's/drover", "/bin", "quote"},
		{"linux", "/drover", "/bin\nExecStartPre=/bin/false", "one line"},
		{"darwin", "/drover", "/caf\xe9", "plain text"},
		{"freebsd", "/drover", "/bin", "drover serve"},
	} {
		_, err := manager.NewPlan(home.Home{Dir: "/h"}, shell(c.system, c.program, map[string]string{"HOME": "/nobody", "PATH": c.path}))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// launchctl stands in for one whose service is loaded while the file "loaded" has a line.
const launchctl = `#!/bin/sh
dir=${0%/*}
read -r loaded < "$dir/loaded"
case $1 in print*) ;; *) echo "$1" >> "$dir/calls" ;; esac
case $1:$2 in
print:gui/*/*) [ "$loaded" ] || exit 113; printf '\tstate = running\n\tpid = 42\n' ;;
bootstrap:*) [ -f "$3" ] && [ -z "$loaded" ] || exit 5; echo yes > "$dir/loaded" ;;
bootout:*) : > "$dir/loaded" ;;
esac
`

func TestTheLifeOfALaunchAgent(t *testing.T) {
	user, ctx := t.TempDir(), t.Context()
	assert.NoError(t, os.WriteFile(filepath.Join(user, "launchctl"), []byte(launchctl), 0o700))
	h := home.Home{Dir: filepath.Join(user, "state")}
	plan, err := manager.NewPlan(h, shell("darwin", "/drover", map[string]string{"HOME": user, "PATH": user}))
	assert.NoError(t, err)
	assert.NoError(t, plan.Install(ctx, h))
	s, installed := manager.Installed(h)
	assert.Equal(t, []any{true, filepath.Join(user, "Library/LaunchAgents")}, []any{installed, filepath.Dir(s.File)})

	stateAfter := func(err error) manager.State {
		assert.NoError(t, err)
		state, err := s.State(ctx)
		assert.NoError(t, err)
		return state
	}
	assert.Equal(t, manager.State{Enabled: true, PID: 42}, stateAfter(s.Start(ctx)))
	assert.Equal(t, manager.State{Enabled: true, PID: 42}, stateAfter(s.Start(ctx)))
	assert.Equal(t, manager.State{Enabled: true}, stateAfter(s.Stop(ctx)))
	assert.NoError(t, s.Remove(ctx, h))
	_, installed = manager.Installed(h)
	calls, err := os.ReadFile(filepath.Join(user, "calls"))
	assert.NoError(t, err)
	assert.Equal(t, []any{false, "enable\nbootstrap\nbootout\nbootstrap\nbootout\n"}, []any{installed, string(calls)})
}

func TestTheFileOfSecrets(t *testing.T) {
	h := home.Home{Config: filepath.Join(t.TempDir(), "config.toml")}
	read := func(content string, mode os.FileMode) string {
		assert.NoError(t, os.WriteFile(h.ServiceEnv(), []byte(content), mode))
		assert.NoError(t, os.Chmod(h.ServiceEnv(), mode))
		env, err := manager.ReadEnv(h)
		return strings.ReplaceAll(fmt.Sprint(env, err), h.ServiceEnv(), "FILE")
	}
	assert.Equal(t, "map[A:a=$b B:x y C:] <nil>", read("\ufeff# note\r\nA=a=$b\r\n\r\nexport B=\"x y\"\r\nC=''", 0o600))
	assert.Equal(t, "map[] line 2 of FILE is not NAME=value; mend or remove it", read("A=1\nhunter2\n", 0o600))
	assert.Equal(t, "map[] others may use FILE, which is for secrets; run `chmod 600` on it", read("A=1", 0o644))
}
