package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/forge"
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
	api, err := parseAPI(cmp.Or(apiURL, getenv(env, "GITHUB_API_URL"), getenv(env, "GH_HOST"), publicAPI))
	if err != nil {
		return place, "", err
	}
	named := getenv(env, "GH_REPO")
	host, chosen := splitFullName(named)
	if named != "" && chosen == (repository{}) {
		return place, "", errors.New("GH_REPO names no repository: set it to OWNER/NAME or HOST/OWNER/NAME")
	} else if host != "" && !isHostOf(siteOf(api), host) {
		if api, err = parseAPI(host); err != nil {
			return place, "", err
		}
	}
	s := server{site: siteOf(api), configured: apiURL != "" || api.String() != publicAPI, realHost: sshHosts(ctx, env)}
	routes = slices.SortedFunc(slices.Values(routes), byPreference)
	if named == "" {
		if chosen, err = s.choose(routes, getenv(env, "GITHUB_REPOSITORY")); err != nil {
			return place, "", err
		}
	}
	place = forge.Place{Owner: chosen.owner, Name: chosen.name, APIURL: api.String(), WebURL: s.site.JoinPath(chosen.owner, chosen.name).String()}
	if i := slices.IndexFunc(routes, func(route git.Route) bool { return s.leadsOnlyTo(chosen, route) }); i >= 0 {
		return place, routes[i].Name, nil
	}
	return place, place.WebURL + ".git", nil
}

func byPreference(a, b git.Route) int {
	rank := func(r git.Route) int {
		return slices.Index([]string{"origin", "github", "upstream"}, strings.ToLower(r.Name))
	}
	return cmp.Or(rank(b)-rank(a), strings.Compare(a.Name, b.Name))
}

// A repository is zero where none is named.
type repository struct{ owner, name string }

func (r repository) is(other repository) bool {
	return strings.EqualFold(r.owner, other.owner) && strings.EqualFold(r.name, other.name)
}

// A server tells which of its repositories a remote is.
type server struct {
	site *url.URL
	// configured is set unless it is github.com by default. A folder then counts as a mirror.
	configured bool
	realHost   func(sshAlias string) string
}

func (s server) choose(routes []git.Route, ofWorkflow string) (repository, error) {
	var first repository
	for _, route := range routes {
		own := s.repositoryOf(route)
		first = cmp.Or(first, own)
		switch {
		case route.Default == "":
		case own == repository{} && s.configured:
		case own == repository{}:
			return own, fmt.Errorf("gh's default repository is on the remote %s, which is not on %s: set GH_HOST to its server, or set GH_REPO",
				text.Line(route.Name, 100), s.site.Host)
		case route.Default == "base":
			return own, nil
		default:
			if _, other := splitFullName(route.Default); other != (repository{}) {
				return other, nil
			}
			return own, errors.New("gh's default repository is not OWNER/NAME: run `gh repo set-default` again")
		}
	}
	if first = cmp.Or(first, splitRepository(ofWorkflow)); first == (repository{}) {
		return first, fmt.Errorf("no git remote is on %s: add one, set GH_REPO to OWNER/NAME, "+
			"or set GH_HOST to your GitHub Enterprise server", s.site.Host)
	}
	return first, nil
}

// repositoryOf also reads the URL as it is written, since insteadOf may lead to a proxy or a cache.
func (s server) repositoryOf(route git.Route) repository {
	return cmp.Or(s.at(route.Fetch), s.at(route.URL), s.mirroredAt(route.Fetch))
}

// leadsOnlyTo lets a push URL such as "no_push" stand, since that is how people forbid pushes.
func (s server) leadsOnlyTo(chosen repository, route git.Route) bool {
	return s.repositoryOf(route).is(chosen) && !slices.ContainsFunc(route.Push, func(push string) bool {
		return push != route.Fetch && strings.ContainsAny(push, ":/") && !cmp.Or(s.at(push), s.mirroredAt(push)).is(chosen)
	})
}

func (s server) at(remote string) repository {
	host, path, bySSH := splitRemote(remote)
	if isHostOf(s.site, host) || bySSH && isHostOf(s.site, s.realHost(host)) {
		return splitRepository(path)
	}
	return repository{}
}

func (s server) mirroredAt(remote string) repository {
	host, path, _ := splitRemote(remote)
	if host != "" || !s.configured {
		return repository{}
	}
	parts := strings.Split(strings.TrimRight(path, "/"), "/")
	return splitRepository(strings.Join(parts[max(0, len(parts)-2):], "/"))
}

func isHostOf(site *url.URL, host string) bool {
	name := site.Hostname()
	return slices.Contains([]string{name, site.Host, "ssh." + name, "www." + name}, strings.ToLower(host))
}

// sshHosts asks ssh, once for each alias, which host its config means by it. That connects to nothing.
func sshHosts(ctx context.Context, env []string) func(string) string {
	known := map[string]string{}
	return func(alias string) string {
		if _, asked := known[alias]; !asked {
			_, rest, _ := strings.Cut("\n"+outputOf(ctx, WithoutTokens(env), "ssh", "-G", "--", alias), "\nhostname ")
			known[alias], _, _ = strings.Cut(rest, "\n")
		}
		return known[alias]
	}
}

// splitRemote reads a remote as git does: a URL, scp's HOST:PATH, or a folder, which has no host.
func splitRemote(remote string) (host, path string, bySSH bool) {
	if strings.Contains(remote, "://") {
		address, err := url.Parse(remote)
		if err != nil {
			return "", "", false
		}
		return address.Hostname(), address.Path, strings.Contains(address.Scheme, "ssh")
	}
	login, path, found := strings.Cut(remote, ":")
	if !found || strings.Contains(login, "/") {
		return "", remote, false
	}
	return login[strings.LastIndex(login, "@")+1:], path, true
}

// splitFullName reads OWNER/NAME, HOST/OWNER/NAME or a remote's URL.
func splitFullName(name string) (host string, r repository) {
	host, path, _ := splitRemote(name)
	if !strings.Contains(name, "://") && strings.Count(strings.Trim(name, "/"), "/") == 2 {
		host, path, _ = strings.Cut(name, "/")
	}
	return host, splitRepository(path)
}

func splitRepository(path string) repository {
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	if !isName(owner) || !isName(name) {
		return repository{}
	}
	return repository{owner, name}
}
