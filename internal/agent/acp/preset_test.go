package acp

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestAskingRulesChangeOnlyAllowances(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	decide := func(rules []openCodeRule, permission, argument string) string {
		for _, rule := range slices.Backward(rules) {
			if wildcardMatches(rule.Permission, permission) && wildcardMatches(rule.Pattern, argument) {
				return rule.Action
			}
		}
		return "ask"
	}
	for range 200 {
		var rules []openCodeRule
		for range random.IntN(8) {
			rules = append(rules, openCodeRule{
				Permission: pick("*", "**", "bash", "bash *", "read", "mcp_*", "mcp_send", "*_send"),
				Pattern:    pick("*", "git *", "git push*", "*.env"),
				Action:     pick("allow", "ask", "deny"),
			})
		}
		amended := slices.Clone(rules)
		for _, permission := range askingRules(rules) {
			for _, pattern := range permission.value {
				amended = append(amended, openCodeRule{permission.key, pattern.key, pattern.value})
			}
		}
		for _, permission := range []string{"bash", "read", "mcp_send", "mcp_list", "edit"} {
			for _, argument := range []string{"ls", "git", "git push", "git add a.env"} {
				before, after := decide(rules, permission, argument), decide(amended, permission, argument)
				if after == "allow" || (before == "deny") != (after == "deny") {
					t.Fatalf("%v: %s %q went from %s to %s", rules, permission, argument, before, after)
				}
			}
		}
	}
}

func TestGeminiKeepsTheUsersPolicyPaths(t *testing.T) {
	home, scratch := t.TempDir(), t.TempDir()
	(&rig{t: t}).write(home, ".gemini/settings.json", `{"url": "http://x", /* mine */ "policyPaths": ["~/a", "$TEAM/b"]}`)
	spec := proc.Spec{Command: []string{"gemini"}, Dir: t.TempDir(), Env: []string{
		"HOME=" + home, "TEAM=/team", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + filepath.Join(home, "none.json"),
	}}
	spec, err := Gemini.profile().setup(false).arrange(spec, scratch)
	if err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, []string{"gemini", "--policy", home + "/a", "--policy", "/team/b", "--policy", scratch + "/drover.toml"}, spec.Command)
}

func TestRetryPatience(t *testing.T) {
	const body = `{"error":{"code":429,"message":"slow down","details":[{"retryDelay":"20s"}]}}`
	retry := update(chunk("agent_thought", fmt.Sprintf("[Retry 1/10] %s. Retrying in 20s...", body)))
	tr := newTranslator(agent.Launch{})
	now := time.Unix(0, 0)
	tr.now = func() time.Time { return now }
	tr.ready(&gemini{}, "s", false)
	tr.begin(false)
	waitOut := func(times int) {
		for range times {
			expect(t, only[agent.Notice](retry(t, tr)), "notice 20s retrying in 20s: slow down")
			now = now.Add(20 * time.Second)
		}
	}

	waitOut(3)
	toolCall(`"title":"ls","status":"completed"`)(t, tr)
	waitOut(2)
	say("text alone is no progress")(t, tr)
	waitOut(1)
	ended := endOf(t, retry(t, tr))
	assert.Equal(t, "errored (429 slow down)", describe(ended))
	assert.Equal(t, 20*time.Second, ended.Report.RetryAfter)
}
