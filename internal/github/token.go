package github

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// loginPatience leaves time to unlock the keychain in which gh keeps its token.
const loginPatience = 30 * time.Second

// tokenVariables are in the order in which they are tried.
func tokenVariables(enterprise bool) []string {
	if enterprise {
		return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"}
	}
	return []string{"GH_TOKEN", "GITHUB_TOKEN"}
}

// WithoutTokens returns env less every variable that [Token] may read.
func WithoutTokens(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(tokenVariables(true), name)
	})
}

// Token returns the token for a place, from env or else from the login of the gh that is on env's PATH.
func Token(ctx context.Context, place Place, env []string) (string, error) {
	api, err := parseAPI(place.APIURL)
	if err != nil {
		return "", err
	}
	host := siteOf(api).Host
	variables := tokenVariables(!isHosted(host))
	for _, name := range variables {
		if token := getenv(env, name); isToken(token) {
			return token, nil
		} else if token != "" {
			return "", fmt.Errorf("%s holds characters that no GitHub token has: set it to the token alone", name)
		}
	}
	if token := loginToken(ctx, host, env); isToken(token) {
		return token, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", fmt.Errorf("there is no token for %s: set %s, or run `gh auth login --hostname %[1]s`", host, variables[0])
}

func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

// loginToken returns nothing if gh is missing or signed out.
func loginToken(ctx context.Context, host string, env []string) string {
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	for _, dir := range filepath.SplitList(getenv(env, "PATH")) {
		// A relative folder could be in the code under review.
		if !filepath.IsAbs(dir) {
			continue
		}
		gh, err := exec.LookPath(filepath.Join(dir, "gh"))
		if err != nil {
			continue
		}
		cmd := exec.CommandContext(ctx, gh, "auth", "token", "--hostname", host)
		cmd.Env, cmd.WaitDelay = env, time.Second
		out, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(out))
	}
	return ""
}
