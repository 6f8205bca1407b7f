package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/e2e/terminal"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A pluginUser sits at Claude Code's terminal interface, with the plugin installed.
type pluginUser struct {
	*user
	*terminal.Terminal
	model *modelapi.Server
	// installed is the path that drover was installed from.
	installed string
	// latest is the line that was submitted last, and prompts counts the prompts.
	latest  string
	prompts int
}

// timerGate stands where drover was installed, and notes each event. While the file
// "hold" exists it keeps a fired timer from reaching drover, so no test races one.
// A timer may fire again after its wait is over, and must not pass for the next wait's.
const timerGate = `#!/bin/sh
input=$(cat)
printf '%%s\n' "$input" >> "$HOME/events"
case $input in *'"woken"'*'"until"'*)
	mine=$(cat "$HOME/hold" 2>/dev/null) && touch "$HOME/held"
	while [ -n "$mine" ] && [ "$(cat "$HOME/hold" 2>/dev/null)" = "$mine" ]; do sleep 0.05; done
esac
printf '%%s' "$input" | '%s' "$@"
`

// plainRefuser is another plugin, which drops plain prompts of plugins while the file "refuse" exists.
const plainRefuser = `export const register = on => {
  on('prompt.submit', async ($, e, next) => (e.origin.asUser && (await $.fs.exists('refuse')) ? { drop: 'not today' } : next(e)))
}`

// installPlugin installs it through a link, and then puts the gate in the link's place.
func (u *user) installPlugin() (installed string) {
	installed = filepath.Join(u.box.Home, `drover's "link"`)
	assert.NoError(u, os.Symlink(plainBinary(), installed))
	u.program = installed
	u.exits(0, "plugin", "install")
	u.program = plainBinary()
	assert.NoError(u, os.Remove(installed))
	assert.NoError(u, os.WriteFile(installed, fmt.Appendf(nil, timerGate, plainBinary()), 0o700))
	return installed
}

func newPluginUser(t *testing.T, script modelapi.Script) *pluginUser {
	u, model := claudeCLI(sandbox.Subscription).newUser(t, script)
	p := &pluginUser{user: u, model: model, installed: u.installPlugin()}
	for name, content := range map[string]string{
		".claude-plugin/plugin.json": `{"name": "refuser"}`,
		"hooks/hooks.json":           `{"modules": ["./register.js"]}`,
		"hooks/register.js":          plainRefuser,
	} {
		path := filepath.Join(u.box.ClaudeConfig(), "skills", "refuser", name)
		assert.NoError(u, os.MkdirAll(filepath.Dir(path), 0o700))
		u.write(path, content)
	}
	u.box.OnboardClaude(t)
	p.Terminal = terminal.Start(t, u.box, append(u.env, "DROVER_HOME="+u.home), sandbox.Claude(t), "--permission-mode", "manual")
	p.Await(sandbox.ClaudeReady)
	return p
}

// prompt numbers a prompt, so that what follows it on the screen can be told from what came before.
func (p *pluginUser) prompt(text string) {
	p.Helper()
	p.prompts++
	p.enter(fmt.Sprintf("%s #%d", text, p.prompts))
}

func (p *pluginUser) enter(line string) {
	p.Helper()
	p.latest = line
	p.Submit(line)
}

// shows waits until the screen below the latest line has every text.
func (p *pluginUser) shows(texts ...string) {
	p.Helper()
	p.AwaitMatch(fmt.Sprintf("%q below %q", texts, p.latest), func(screen string) bool {
		_, below, _ := strings.Cut(screen, "❯ "+p.latest+"\n")
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(below, text) })
	})
}

// whileTimerFires submits a prompt, and acts after the timer of its wait has fired and before drover hears of it.
func (p *pluginUser) whileTimerFires(prompt string, act func()) {
	p.Helper()
	hold, held := filepath.Join(p.box.Home, "hold"), filepath.Join(p.box.Home, "held")
	assert.NoError(p, os.RemoveAll(held))
	p.write(hold, fmt.Sprint(p.prompts))
	p.prompt(prompt)
	p.awaitFile(held)
	act()
	assert.NoError(p, os.Remove(hold))
}

// sentContinues proves how many continues there were so far: a later prompt gets
// its answer, and its request has the whole conversation.
func (p *pluginUser) sentContinues(want int) {
	p.Helper()
	p.prompt("ping")
	p.shows("pong")
	assert.Equal(p, want, p.lastRequest().Count(continueWords))
}

func (p *pluginUser) lastRequest() modelapi.Request { return p.model.Await(len(p.model.Requests())) }
