package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// tokenVariables are in the order in which gh tries them, for a server that GitHub runs or for any other.
func tokenVariables(hosted bool) []string {
	if hosted {
		return []string{"GH_TOKEN", "GITHUB_TOKEN"}
	}
	return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
}

// WithoutTokens returns env less every variable that [Token] may read.
func WithoutTokens(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(tokenVariables(true), name) || slices.Contains(tokenVariables(false), name)
	})
}

// runsWorkflowOf reports whether env is that of a job of this server's GitHub Actions.
func runsWorkflowOf(host string, env []string) bool {
	server, err := url.Parse(wire.Getenv(env, "GITHUB_SERVER_URL"))
	return err == nil && wire.Getenv(env, "GITHUB_ACTIONS") == "true" && strings.EqualFold(server.Host, host)
}

// Token returns the token for a place, from env or else from the login of the gh that is on env's PATH.
func Token(ctx context.Context, place forge.Place, env []string) (string, error) {
	api, err := parseAPI(place.APIURL)
	if err != nil {
		return "", err
	}
	host := siteOf(api).Host
	variables := tokenVariables(isHosted(host))
	if runsWorkflowOf(host, env) { // That server gave the job its tokens, so it learns nothing new.
		variables = append(variables, tokenVariables(true)...)
	}
	for _, name := range variables {
		if token := wire.Getenv(env, name); wire.IsToken(token) {
			return token, nil
		} else if token != "" {
			return "", fmt.Errorf("%s holds characters that no GitHub token has: set it to the token alone", name)
		}
	}
	if token := wire.OutputOf(ctx, WithoutTokens(env), "gh", "auth", "token", "--hostname", host); wire.IsToken(token) {
		return token, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", fmt.Errorf("there is no token for %s: set %s, or run `gh auth login --hostname %[1]s`", host, variables[0])
}
