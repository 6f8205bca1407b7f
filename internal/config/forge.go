package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A ForgeKind names the API that a forge has.
type ForgeKind string

// The kinds of forge. Forgejo has Gitea's API.
const (
	ForgeGitea  ForgeKind = "gitea"
	ForgeGitHub ForgeKind = "github"
)

// DefaultPoll is how often a forge is looked at, unless its table says otherwise.
const DefaultPoll = time.Minute

// A Forge is a server that hosts pull requests and issues.
type Forge struct {
	Kind ForgeKind
	// URL is the address under which its repositories are, with its host in lower case and no final slash.
	URL string
	// TokenEnv names the variable with the token. Without it, GitHub's is found as gh finds it.
	TokenEnv string
	Poll     time.Duration
}

func (f *Forge) keys() table {
	return table{
		"kind":      forgeKind(&f.Kind),
		"url":       apiURL(&f.URL, "https://git.example.com", "the variable that token_env names"),
		"token_env": variableName(&f.TokenEnv),
		"poll":      duration(&f.Poll, time.Second, day),
	}
}

func forgeKind(into *ForgeKind) value {
	return func(e entry) error {
		s, _ := e.value.(string)
		kinds := map[string]ForgeKind{"gitea": ForgeGitea, "forgejo": ForgeGitea, "github": ForgeGitHub}
		if *into = kinds[strings.ToLower(s)]; *into != "" {
			return nil
		}
		return oneOf(into, ForgeGitea, "forgejo", ForgeGitHub)(e)
	}
}

func (f *Forge) settle(e entry) error {
	switch {
	case f.Kind == "":
		return e.errorf(`[%s] needs kind = "gitea", "forgejo" or "github"`, e)
	case f.URL == "":
		return e.errorf(`[%s] needs the server's address, such as url = "https://git.example.com"`, e)
	case f.TokenEnv == "" && f.Kind == ForgeGitea:
		return e.errorf(`[%s] needs the name of the variable with your token, such as token_env = "GITEA_TOKEN"`, e)
	}
	f.URL, f.Poll = siteOf(f.Kind, f.URL), cmp.Or(f.Poll, DefaultPoll)
	return nil
}

// siteOf also takes the address of the server's API.
func siteOf(kind ForgeKind, address string) string {
	site, _ := url.Parse(address) // It was checked.
	site.Host, site.Path = strings.ToLower(site.Host), strings.TrimRight(site.Path, "/")
	if kind == ForgeGitea {
		return strings.TrimSuffix(site.String(), "/api/v1")
	}
	if site.Path == "" {
		site.Host = strings.TrimPrefix(site.Host, "api.")
	}
	return strings.TrimSuffix(site.String(), "/api/v3")
}

// checkForges refuses two tables for one server, which would leave its token to chance.
func (c *Config) checkForges(forges entry) error {
	seen := map[string]entry{}
	for _, forge := range forges.children() {
		address := c.Forges[forge.key()].URL
		if first, taken := seen[address]; taken {
			return forge.errorf("[%s] has the url of [%s]; keep one of them", forge, first)
		}
		seen[address] = forge
	}
	return nil
}

// ForgeAt returns the forge that has a URL, or zero.
func (c Config) ForgeAt(address string) Forge {
	for _, forge := range c.Forges {
		if forge.URL == address {
			return forge
		}
	}
	return Forge{}
}

func (c Config) forgeVariables() (names []string) {
	for _, forge := range c.Forges {
		if forge.TokenEnv != "" {
			names = append(names, forge.TokenEnv)
		}
	}
	return names
}

// ForgeTokens returns the configured tokens in some environments, as variables for a masker. That knows a
// secret by its name, which token_env leaves to the person.
func (c Config) ForgeTokens(envs ...[]string) (variables []string) {
	names := c.forgeVariables()
	for _, variable := range slices.Concat(envs...) {
		if name, token, _ := strings.Cut(variable, "="); slices.Contains(names, name) {
			variables = append(variables, "FORGE_TOKEN="+strings.TrimSpace(token))
		}
	}
	return variables
}
