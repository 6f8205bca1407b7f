package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Locate chooses the repository as gh does without a terminal: GH_REPO, then what `gh repo set-default` noted, then
// the first remote on the server, and last the one whose workflow is running. It also returns the remote's name, or
// else the URL, by which git reaches that very repository.
//
// Remotes never choose the server, since the token goes there. It is the host in GH_REPO, apiURL, GITHUB_API_URL,
// GH_HOST or github.com, whichever is given first.
func Locate(ctx context.Context, routes []git.Route, apiURL string, env []string) (place forge.Place, remote string, err error) {
	api, err := parseAPI(cmp.Or(apiURL, wire.Getenv(env, "GITHUB_API_URL"), wire.Getenv(env, "GH_HOST"), publicAPI))
	if err != nil {
		return place, "", err
	}
	named := wire.Getenv(env, "GH_REPO")
	host, chosen := splitFullName(named)
	if named != "" && chosen == (wire.Repo{}) {
		return place, "", errors.New("GH_REPO names no repository: set it to OWNER/NAME or HOST/OWNER/NAME")
	} else if host != "" && !wire.IsHostOf(siteOf(api), host) {
		if api, err = parseAPI(host); err != nil {
			return place, "", err
		}
	}
	configured := apiURL != "" || api.String() != publicAPI
	s := server{wire.NewSite(ctx, siteOf(api), configured, WithoutTokens(env)), siteOf(api).Host, configured}
	routes = slices.SortedFunc(slices.Values(routes), wire.ByPreference)
	if named == "" {
		if chosen, err = s.choose(routes, wire.Getenv(env, "GITHUB_REPOSITORY")); err != nil {
			return place, "", err
		}
	}
	place = forge.Place{Owner: chosen.Owner, Name: chosen.Name, APIURL: api.String(), WebURL: s.WebURL(chosen)}
	return place, s.RemoteFor(chosen, routes), nil
}

type server struct {
	wire.Site
	host string
	// configured is set unless it is github.com by default.
	configured bool
}

func (s server) choose(routes []git.Route, ofWorkflow string) (wire.Repo, error) {
	var first wire.Repo
	for _, route := range routes {
		own := s.RepoOf(route)
		first = cmp.Or(first, own)
		switch {
		case route.Default == "":
		case own == wire.Repo{} && s.configured:
		case own == wire.Repo{}:
			return own, fmt.Errorf("gh's default repository is on the remote %s, which is not on %s: set GH_HOST to its server, or set GH_REPO",
				text.Line(route.Name, 100), s.host)
		case route.Default == "base":
			return own, nil
		default:
			if _, other := splitFullName(route.Default); other != (wire.Repo{}) {
				return other, nil
			}
			return own, errors.New("gh's default repository is not OWNER/NAME: run `gh repo set-default` again")
		}
	}
	if first = cmp.Or(first, wire.SplitRepo(ofWorkflow)); first == (wire.Repo{}) {
		return first, fmt.Errorf("%w %s: add one, set GH_REPO to OWNER/NAME, "+
			"or set GH_HOST to your GitHub Enterprise server", wire.ErrNoRemote, s.host)
	}
	return first, nil
}

// splitFullName reads OWNER/NAME, HOST/OWNER/NAME or a remote's URL.
func splitFullName(name string) (host string, r wire.Repo) {
	host, path, _ := wire.SplitRemote(name)
	if !strings.Contains(name, "://") && strings.Count(strings.Trim(name, "/"), "/") == 2 {
		host, path, _ = strings.Cut(name, "/")
	}
	return host, wire.SplitRepo(path)
}
