package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestTwoLoginsOfOneCLIHoldSeparately(t *testing.T) {
	const workKey, homeKey = "sk-ant-api03-made-up-for-work", "sk-ant-api03-made-up-for-home"
	u, model := claudeCLI(sandbox.NoLogin).newUser(t, func(r modelapi.Request) modelapi.Reply {
		if r.Key == workKey {
			return modelapi.Error(modelapi.Failure{Status: 429, Message: "You've hit your usage limit. Try again in 2 hours.", Final: true})
		}
		return modelapi.Text("done")
	})
	configure := func(homeDir string) {
		assert.NoError(u, os.MkdirAll(u.path(homeDir), 0o700))
		u.configure(fmt.Sprintf(`
			agents.work.kind = "claude"
			agents.home.kind = "claude"
			accounts.work.key_env = "WORK_KEY"
			accounts.home = { config_dir = %q, key_file = %q }`, u.path(homeDir), u.path("key")))
	}
	configure("first")
	u.write("key", homeKey+"\n")
	u.env = append(u.env, "WORK_KEY="+workKey)

	u.exits(0, "send", "-a", "work", "-s", "limited", "one")
	u.sees("limited", `"class":"usage_limit"`)
	assert.Equal(u, drover.AdmissionAccountHeld, u.message(0, "send", "-a", "work", "two").AdmissionReason)
	assert.Contains(u, u.exits(0, "run", "-a", "home", "-s", "free", "three").stderr.String(), "paid by account home (key from "+u.path("key"))
	assert.Equal(u, []string{workKey, homeKey}, []string{model.Await(1).Key, model.Await(2).Key})
	transcripts, err := filepath.Glob(u.path("first/projects/*/*.jsonl"))
	assert.NoError(u, err)
	assert.Equal(u, 1, len(transcripts))

	configure("second")
	assert.Equal(u, drover.RejectedHistoryInOtherAccount, u.message(3, "run", "-s", "free", "four").Rejection.Kind)
	assert.NoError(u, os.Mkdir(u.path(".claude"), 0o700))
	u.write(".claude/settings.json", `{"env": {"ANTHROPIC_API_KEY": "the-project-s"}}`)
	u.refuses(3, []string{"run", "-a", "home", "five"}, "ANTHROPIC_API_KEY is set in", "settings.json")
	u.env = append(u.env, "ANTHROPIC_AUTH_TOKEN=made-up")
	u.refuses(3, []string{"run", "-a", "home", "five"}, "would override", "ANTHROPIC_AUTH_TOKEN is set")
	assert.Equal(u, 2, len(model.Requests()))
}

func TestAnAgentThatCannotTakeAnAccountSaysSo(t *testing.T) {
	u := newUser(t)
	u.useScripted("accounts.scripted.key_env = 'KEY'")
	assert.Equal(u, drover.RejectedManagedAccountUnsupported, u.message(3, "run", "hello").Rejection.Kind)
	assert.Contains(u, u.exits(1, "doctor").stdout.String(), "cannot use the chosen account")
}

func TestAKeyThatAnAgentWouldFindByItselfDoesNotPayForAnAccount(t *testing.T) {
	for name, plant := range map[string]func(*user){
		"gemini":   func(u *user) { u.write(".env", "# ours\nexport GEMINI_API_KEY=made-up\n") },
		"opencode": func(u *user) { u.env = append(u.env, "ANTHROPIC_API_KEY=made-up") },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.configure(fmt.Sprintf("agents.%s.command = ['false']\naccounts.%[1]s.config_dir = %q", name, u.box.Home))
			assert.Equal(u, drover.RejectedProviderStartFailed, u.message(3, "run", "hello").Rejection.Kind)
			plant(u)
			assert.Equal(u, drover.RejectedManagedAccountEnvOverride, u.message(3, "run", "hello").Rejection.Kind)
		})
	}
}
