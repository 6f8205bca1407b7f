package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/text"
)

func TestForges(t *testing.T) {
	cfg := parse(t, `[forges]
a = { kind = "Forgejo", url = "https://Git.Example.com/Sub/api/v1/", token_env = "TEA", poll = "1s" }
b = { kind = "GitHub", url = "https://api.github.com" }`)
	assert.Equal(t, map[string]config.Forge{
		"a": {Kind: config.ForgeGitea, URL: "https://git.example.com/Sub", TokenEnv: "TEA", Poll: time.Second},
		"b": {Kind: config.ForgeGitHub, URL: "https://github.com", Poll: time.Minute},
	}, cfg.Forges)

	env := []string{"TEA=made-up-token", "HOME=/home/me"}
	assert.Equal(t, env[1:], cfg.WithoutSecrets(env))
	assert.Equal(t, "It is [$FORGE_TOKEN].", text.Masker(cfg.ForgeTokens(env)).Replace("It is made-up-token."))

	_, err := cfg.WithRepoFile(config.RepoFile, []byte("forges.a.url = 'https://other.test'"))
	assert.Contains(t, err.Error(), `move "forges"`)
}

func TestMistakesInForges(t *testing.T) {
	const good = `kind = "gitea", url = "https://a.test", token_env = "A"`
	for keys, mistake := range map[string]string{
		`url = "https://a.test"`:                 "needs kind",
		`kind = "gitlab"`:                        `one of "gitea", "forgejo", "github"`,
		`kind = "github"`:                        "needs the server's address",
		`kind = "gitea", url = "https://a.test"`: "such as token_env",
		`url = "http://a.test"`:                  "use https",
		`url = "https://me:hunter2@a.test"`:      "takes no login",
		`token_env = "hunter2"`:                  "the name of a variable",
		`token = "hunter2"`:                      `did you mean "token_env"`,
		good + `, poll = "500ms"`:                `from "1s"`,
		good + " }, b = { " + good:               "[forges.b] has the url of [forges.a]",
	} {
		_, err := config.Parse("config.toml", []byte("forges = { a = { "+keys+" } }"))
		if err == nil || !strings.Contains(err.Error(), mistake) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", keys, err, mistake)
		}
	}
}
