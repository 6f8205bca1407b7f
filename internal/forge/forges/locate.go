package forges

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Locate returns the place that a checkout is on, and the remote's name or URL by which git reaches it. The first
// remote that is on a known server chooses that server, and upstream comes before origin.
func Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (forge.Place, string, error) {
	env = cfg.WithoutSecrets(env)
	routes = slices.SortedFunc(slices.Values(routes), wire.ByPreference)
	// GitHub needs no table.
	place, remote, err := locateOn(ctx, github.Forge{}, routes, cfg, env)
	for _, route := range routes {
		for _, name := range slices.Sorted(maps.Keys(cfg.Forges)) {
			if table := cfg.Forges[name]; isOn(ctx, table.URL, route, env) {
				return locateAt(ctx, table, routes, env)
			}
		}
		if err == nil && isOn(ctx, place.Site(), route, env) {
			break
		}
	}
	if errors.Is(err, wire.ErrNoRemote) {
		for _, route := range routes {
			if site := guessSite(route); site != "" {
				return place, "", fmt.Errorf("the remote %s is on a forge that is not configured: add a table [forges.work] to config.toml, "+
					`with kind = "gitea" (or "forgejo" or "github"), url = %q and token_env = "GITEA_TOKEN"`, text.Line(route.Name, 100), text.Line(site, 200))
			}
		}
	}
	return place, remote, err
}

func locateOn(ctx context.Context, kind forge.Forge, routes []git.Route, cfg config.Config, env []string) (forge.Place, string, error) {
	place, remote, err := kind.Locate(ctx, routes, cfg, env)
	place.Kind = kind.Name()
	return place, remote, err
}

// locateAt shows a forge only one table, and the remotes that are on its server.
func locateAt(ctx context.Context, table config.Forge, routes []git.Route, env []string) (forge.Place, string, error) {
	kind, err := Named(string(table.Kind))
	if err != nil {
		return forge.Place{}, "", err
	}
	routes = slices.DeleteFunc(slices.Clone(routes), func(route git.Route) bool { return !isOn(ctx, table.URL, route, env) })
	cfg := config.Config{Forges: map[string]config.Forge{"": table}, GitHub: config.GitHub{APIURL: table.URL}}
	return locateOn(ctx, kind, routes, cfg, WithoutTokens(env))
}

// isOn reports whether a remote is a repository on a site. Over HTTP, another port or path is another server.
func isOn(ctx context.Context, site string, route git.Route, env []string) bool {
	address, err := url.Parse(site)
	return err == nil && slices.ContainsFunc([]string{route.Fetch, route.URL}, func(remote string) bool {
		if web := webSiteOf(remote); web != nil && (portOf(web) != portOf(address) || web.Path != address.Path) {
			return false
		}
		return wire.NewSite(ctx, address, false, WithoutTokens(env)).RepoOf(git.Route{Fetch: remote}) != wire.Repo{}
	})
}

// webSiteOf returns an HTTP remote without its login and its repository, and nil for any other.
func webSiteOf(remote string) *url.URL {
	u, err := url.Parse(strings.TrimRight(remote, "/"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(path.Dir(path.Dir(u.Path)), "/.")}
}

// portOf is empty for the usual ones.
func portOf(u *url.URL) string {
	if port := u.Port(); port != "443" && port != "80" {
		return port
	}
	return ""
}

// guessSite returns the likely address of a remote's server, or nothing for a folder.
func guessSite(route git.Route) string {
	if web := webSiteOf(route.Fetch); web != nil {
		return web.String()
	}
	if host, _, _ := wire.SplitRemote(route.Fetch); host != "" {
		return "https://" + host
	}
	return ""
}
