package forges_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var servers = assert.Must(config.Parse("config.toml", []byte(`[forges]
tea = { kind = "gitea", url = "https://tea.test", token_env = "TEA", poll = "5s" }
below = { kind = "forgejo", url = "https://shared.test/git/", token_env = "BELOW" }
port = { kind = "gitea", url = "https://tea.test:3000", token_env = "PORT" }
enterprise = { kind = "github", url = "https://ghe.test", token_env = "GHE" }
public = { kind = "github", url = "https://github.com", poll = "2m" }`)))

func TestLocate(t *testing.T) {
	for remotes, want := range map[string]string{
		"origin=https://tea.test/o/n.git":                              "gitea https://tea.test/api/v1 https://tea.test/o/n origin 5s",
		"origin=https://me:secret@TEA.test:443/o/n/":                   "gitea https://tea.test/api/v1 https://tea.test/o/n origin 5s",
		"origin=https://tea.test:3000/o/n":                             "gitea https://tea.test:3000/api/v1 https://tea.test:3000/o/n origin 1m0s",
		"origin=https://shared.test/git/o/n.git":                       "gitea https://shared.test/git/api/v1 https://shared.test/git/o/n origin 1m0s",
		"origin=git@shared.test:o/n.git":                               "gitea https://shared.test/git/api/v1 https://shared.test/git/o/n origin 1m0s",
		"origin=ssh://git@shared.test:2222/o/n.git":                    "gitea https://shared.test/git/api/v1 https://shared.test/git/o/n origin 1m0s",
		"origin=work:o/n=https://tea.test/o/n":                         "gitea https://tea.test/api/v1 https://tea.test/o/n origin 5s",
		"origin=https://tea.test/o/n=https://cache.test/x/o/n":         "gitea https://tea.test/api/v1 https://tea.test/o/n origin 5s",
		"origin=https://tea.test/me/n upstream=https://tea.test/o/n":   "gitea https://tea.test/api/v1 https://tea.test/o/n upstream 5s",
		"origin=https://tea.test/o/n upstream=https://other.test/x/n":  "gitea https://tea.test/api/v1 https://tea.test/o/n origin 5s",
		"origin=https://tea.test/me/n upstream=git@github.com:o/n.git": "github https://api.github.com https://github.com/o/n upstream 2m0s",
		"origin=git@ghe.test:o/n.git":                                  "github https://ghe.test/api/v3 https://ghe.test/o/n origin 1m0s",
		"origin=https://me:secret@other.test:8443/sub/o/n.git":         `url = "https://other.test:8443/sub" and`,
		"origin=https://tea.test:4000/o/n":                             `the remote origin is on a forge that is not configured: add a table [forges.`,
		"origin=https://shared.test/o/n":                               `url = "https://shared.test" and`,
		"origin=git@tea.test.other.test:o/n":                           `url = "https://tea.test.other.test" and`,
		"origin=/srv/o/n.git":                                          "no git remote",
	} {
		place, remote, err := forges.Locate(t.Context(), routesOf(strings.Fields(remotes)...), servers, nil)
		got := strings.Join([]string{place.Kind, place.APIURL, place.WebURL, remote, forges.Poll(servers, place).String()}, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s, want %s", remotes, got, want)
		}
	}
}

func TestGitHubNeedsNoTable(t *testing.T) {
	cfg := assert.Must(config.Parse("config.toml", []byte("github.api_url = 'https://ghe.test/api/v3'\nforges.tea = { kind = 'gitea', url = 'https://tea.test', token_env = 'TEA' }")))
	place, _, err := forges.Locate(t.Context(), routesOf("origin=https://tea.test/me/n", "upstream=https://ghe.test/o/n"), cfg, nil)
	assert.NoError(t, err)
	assert.Equal(t, []any{"https://ghe.test/o/n", time.Minute}, []any{place.WebURL, forges.Poll(cfg, place)})
}

func TestEachServerGetsOnlyItsOwnToken(t *testing.T) {
	env := []string{"TEA=for-tea", "GHE=for-ghe", "PORT=two words", "GITEA_TOKEN=stray", "GH_ENTERPRISE_TOKEN=stray", "GH_TOKEN=for-github"}
	open := func(place forge.Place, cfg config.Config) string {
		repo, err := forges.Open(t.Context(), place, cfg, env, forge.Options{})
		if err != nil {
			return err.Error()
		}
		return repo.Token()
	}
	at := func(site string) forge.Place {
		place, _, err := forges.Locate(t.Context(), routesOf("origin="+site+"/o/n"), servers, env)
		assert.NoError(t, err)
		return place
	}
	for site, want := range map[string]string{
		"https://tea.test":        "for-tea",
		"https://ghe.test":        "for-ghe",
		"https://github.com":      "for-github",
		"https://shared.test/git": "there is no token for https://shared.test/git: set BELOW",
		"https://tea.test:3000":   "PORT holds characters that no token has: set it to the token alone",
	} {
		assert.Equal(t, want, open(at(site), servers))
	}
	assert.Contains(t, open(at("https://tea.test"), config.Default()), "https://tea.test is not configured")
}
