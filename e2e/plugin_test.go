package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// pluginScript answers the person's latest prompt, and its continues, as that prompt says.
func pluginScript() modelapi.Script {
	var prompt string
	return func(r modelapi.Request) modelapi.Reply {
		continued := strings.Contains(r.LastUserText(), continueWords)
		if !continued && !r.Compaction {
			prompt, _, _ = strings.Cut(r.LastUserText(), " #")
		}
		switch {
		case r.Compaction:
			return modelapi.Text("<summary>a short summary</summary>")
		case prompt == "ping":
			return modelapi.Text("pong")
		case prompt == "fail for good", prompt == "fail once" && !continued:
			return modelapi.Error(modelapi.Failure{Status: 500, Final: true})
		case prompt == "overflow" && !continued:
			return modelapi.Error(modelapi.Failure{Status: 400, Message: "prompt is too long: 250000 tokens > 200000 maximum"})
		case prompt == "run out of credit":
			return modelapi.Error(modelapi.Failure{Status: 402, Final: true})
		case prompt == "reach the plan's limit":
			return modelapi.UsageLimit(time.Now().Add(time.Hour))
		}
		return modelapi.Text("recovered")
	}
}

// Claude Code is slow to start, so this is one sitting.
func TestPluginInClaudeCodesTerminal(t *testing.T) {
	p := newPluginUser(t, pluginScript())
	const announcement, turnedOff = "server error · continuing", "continue cancelled: automatic continues were turned off"

	t.Log("a 500 is followed by one announced continue, which leaves a draft alone")
	p.whileTimerFires("fail once", func() {
		p.shows(announcement)
		p.Type("half a thought")
		p.Await("half a thought")
	})
	p.shows("recovered")
	assert.Equal(p, recovery.ContinuePrompt, p.model.Await(2).LastUserText())
	p.Press("Enter")
	p.latest = "half a thought"
	p.shows("recovered")
	assert.Equal(p, "half a thought", p.model.Await(3).LastUserText())
	p.sentContinues(1)
	assert.Equal(p, []any{4, 1, false}, []any{len(p.model.Requests()), strings.Count(p.Screen(), announcement), p.daemon().Running})

	t.Log("the person's prompt cancels a continue even as its timer fires")
	p.whileTimerFires("fail once", func() { p.sentContinues(1) })
	p.shows("continue cancelled: the conversation went on")

	t.Log("off from a shell cancels, though on follows and the daemon is gone")
	p.whileTimerFires("fail once", func() {
		p.exits(0, "continue", "off")
		p.exits(0, "continue", "on")
		p.exits(0, "daemon", "stop")
	})
	p.shows(announcement, turnedOff)
	p.sentContinues(1)

	t.Log("a long wait outlives an upgrade of the plugin, and ends with the person's prompt")
	p.configure("continue = { first_delay = '1h', max_delay = '1h' }")
	p.prompt("fail once")
	p.shows(announcement)
	code := filepath.Join(p.box.ClaudeConfig(), "skills/drover-plugin/hooks/register.ts")
	current := p.read(code)
	p.write(code, current+"// An older build's.\n")
	p.eventually(patience, "the older plugin loads, and then the current one", func() bool {
		return strings.Count(p.read(filepath.Join(p.box.Home, "events")), `"loaded"`) == 3
	})
	assert.Equal(p, current, p.read(code))
	p.enter("/drover")
	p.shows("automatic continues are on · limit 99", announcement)
	p.sentContinues(1)
	p.shows("continue cancelled: you sent a prompt")

	t.Log("/drover off cancels at once")
	p.prompt("fail once")
	p.shows(announcement)
	p.enter("/drover off")
	p.shows(turnedOff, "automatic continues are off")
	p.exits(0, "continue", "on")
	p.configure(quickContinues)

	t.Log("the limit ends a stretch")
	p.enter("/drover limit 2")
	p.shows("are on · limit 2")
	p.prompt("fail for good")
	p.shows("· 1/2", "· 2/2", "the limit on continues, 2, is reached")
	p.sentContinues(3)

	t.Log("a refused plain prompt goes again as the plugin's message")
	p.write("refuse", "")
	p.prompt("fail once")
	p.shows("a plain prompt was refused (not today)", "recovered")
	assert.Contains(p, p.lastRequest().LastUserText(), "drover plugin", continueWords)
	assert.NoError(p, os.Remove(p.path("refuse")))

	t.Log("a missing drover is only reported")
	assert.NoError(p, os.Remove(p.installed))
	p.prompt("fail once")
	p.shows("no automatic continue: cannot run")
	p.sentContinues(4)

	t.Log("a drover that moved is found on PATH, and a full context is compacted first")
	p.box.Link(t, "drover", plainBinary())
	p.prompt("overflow")
	p.shows("context too long · continuing", "recovered")
	resumed := p.lastRequest()
	assert.Equal(p, []any{true, recovery.ContinuePrompt}, []any{p.model.Await(resumed.Number - 1).Compaction, resumed.LastUserText()})

	t.Log("billing and the plan's limit are left alone")
	p.prompt("run out of credit")
	p.shows("API Error: 402")
	p.prompt("reach the plan's limit")
	p.shows("5h usage limit · left to Claude Code's own continue", "Continuing automatically")
	if _, since, _ := strings.Cut(p.Screen(), "run out of credit"); strings.Contains(since, "· continuing ") {
		t.Errorf("a continue was announced:\n%s", since)
	}

	for _, request := range p.model.Requests() {
		for _, line := range []string{"· continuing", "continue cancelled", "automatic continue", "limit on continues", "prompt was refused"} {
			if strings.Contains(request.Body, line) {
				t.Errorf("the model read %q in request %d", line, request.Number)
			}
		}
	}
}

func TestPluginIsIdleInDroversOwnAgents(t *testing.T) {
	u, model := claudeCLI(sandbox.APIKey).newUser(t, pluginScript())
	u.installPlugin()
	m := u.message(0, "run", "fail once")
	assert.Equal(u, []any{"recovered", 1, 2, false}, []any{m.Text, m.Continues, len(model.Requests()), u.exists(filepath.Join(u.box.Home, "events"))})
}

func TestPluginInstallsWithoutClaudeCodeOrADaemon(t *testing.T) {
	type report struct {
		Installed, Changed bool
		Dir                string
	}
	u := newUser(t)
	u.program = plainBinary()
	dir := filepath.Join(u.box.Home, ".claude/skills/drover-plugin")
	assert.Equal(u, report{true, true, dir}, decode[report](u.exits(0, "plugin", "install", "--json")))
	assert.Contains(u, u.exits(0, "plugin", "install").stdout.String(), "up to date")
	assert.Equal(u, report{false, true, dir}, decode[report](u.exits(0, "plugin", "uninstall", "--json")))
	assert.Contains(u, u.exits(0, "plugin", "uninstall").stdout.String(), "not installed")

	step := func(code int, input string) *command {
		c := u.command("plugin", "step")
		c.Stdin = strings.NewReader(input)
		return c.begin().ends(code)
	}
	assert.Contains(u, step(2, "{").stderr.String(), "not an event of the plugin")
	assert.Contains(u, step(0, `{"event": {"kind": "asked", "text": "limit 1000"}}`).stdout.String(), "nothing changed", "limit 99 ")
	u.configure("continue = { frist_delay = '1s' }")
	assert.Contains(u, step(0, `{"event": {"kind": "failed", "category": "overloaded", "text": "API Error: 529"}}`).stdout.String(),
		"first_delay", "overloaded · continuing at", "(in 5 s) · 1/99")
	assert.Equal(u, false, u.daemon().Running)
}
