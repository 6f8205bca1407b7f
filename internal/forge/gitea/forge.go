// Package gitea is the client for Gitea, and for Forgejo, which has the same API.
package gitea

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/git"
)

const (
	apiPath = "/api/v1"
	// tokenVariable is where the package forges puts the token of a server's table.
	tokenVariable = "GITEA_TOKEN"
)

// Forge is any server that config.toml calls Gitea.
type Forge struct{}

// Name implements [forge.Forge].
func (Forge) Name() string { return string(config.ForgeGitea) }

// TokenVariables implements [forge.Forge].
func (Forge) TokenVariables() []string { return []string{tokenVariable} }

// Locate implements [forge.Forge]. Remotes only choose among the configured servers, since the token goes there.
func (Forge) Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (forge.Place, string, error) {
	routes = slices.SortedFunc(slices.Values(routes), wire.ByPreference)
	for _, route := range routes {
		for _, name := range slices.Sorted(maps.Keys(cfg.Forges)) {
			table := cfg.Forges[name]
			address, err := url.Parse(table.URL)
			if err != nil || table.Kind != config.ForgeGitea {
				continue
			}
			site := wire.NewSite(ctx, address, false, env)
			if repo := site.RepoOf(route); repo != (wire.Repo{}) {
				return placeOf(table.URL, repo.Owner, repo.Name), site.RemoteFor(repo, routes), nil
			}
		}
	}
	return forge.Place{}, "", fmt.Errorf("%w a configured Gitea: add one", wire.ErrNoRemote)
}

func placeOf(site, owner, name string) forge.Place {
	return forge.Place{Kind: Forge{}.Name(), Owner: owner, Name: name, APIURL: site + apiPath, WebURL: site + "/" + owner + "/" + name}
}

// Open implements [forge.Forge]. A stored place is believed only while its server is still configured.
func (Forge) Open(_ context.Context, place forge.Place, cfg config.Config, env []string, options forge.Options) (forge.Repository, error) {
	table := cfg.ForgeAt(place.Site())
	if table.Kind != config.ForgeGitea {
		return nil, fmt.Errorf(`the forge at %s is not configured: add a table [forges.work] to config.toml, with kind = "gitea", url = %[1]q and token_env = %q`,
			place.Site(), tokenVariable)
	}
	return newRepository(placeOf(table.URL, place.Owner, place.Name), table.TokenEnv, wire.Getenv(env, tokenVariable), options)
}
