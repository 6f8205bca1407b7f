package wire

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git"
)

// ErrNoRemote is followed by the server that a checkout is not on.
var ErrNoRemote = errors.New("no git remote is on")

// A Repo names a repository on a site. It is zero where none is named.
type Repo struct{ Owner, Name string }

func (r Repo) is(other Repo) bool {
	return strings.EqualFold(r.Owner, other.Owner) && strings.EqualFold(r.Name, other.Name)
}

// ByPreference orders remotes as gh does: upstream, github, origin, and then by name.
func ByPreference(a, b git.Route) int {
	rank := func(r git.Route) int {
		return slices.Index([]string{"origin", "github", "upstream"}, strings.ToLower(r.Name))
	}
	return cmp.Or(rank(b)-rank(a), strings.Compare(a.Name, b.Name))
}

// A Site tells which of a server's repositories a remote is.
type Site struct {
	url      *url.URL
	mirrors  bool
	realHost func(sshAlias string) string
}

// NewSite takes the address under which a server's repositories are cloned. With mirrors, a folder that ends in
// OWNER/NAME counts as that repository. env is for ssh, and should hold no token.
func NewSite(ctx context.Context, address *url.URL, mirrors bool, env []string) Site {
	return Site{address, mirrors, sshHosts(ctx, env)}
}

// WebURL returns a repository's page.
func (s Site) WebURL(repo Repo) string { return s.url.JoinPath(repo.Owner, repo.Name).String() }

// RemoteFor returns the name of the first remote that leads to a repository and nowhere else, or else its URL.
func (s Site) RemoteFor(repo Repo, routes []git.Route) string {
	if i := slices.IndexFunc(routes, func(route git.Route) bool { return s.leadsOnlyTo(repo, route) }); i >= 0 {
		return routes[i].Name
	}
	return s.WebURL(repo) + ".git"
}

// RepoOf returns the repository that a remote is, if it is on the site.
// It also reads the URL as it is written, since insteadOf may lead to a proxy or a cache.
func (s Site) RepoOf(route git.Route) Repo {
	return cmp.Or(s.at(route.Fetch), s.at(route.URL), s.mirroredAt(route.Fetch))
}

// leadsOnlyTo lets a push URL such as "no_push" stand, since that is how people forbid pushes.
func (s Site) leadsOnlyTo(chosen Repo, route git.Route) bool {
	return s.RepoOf(route).is(chosen) && !slices.ContainsFunc(route.Push, func(push string) bool {
		return push != route.Fetch && strings.ContainsAny(push, ":/") && !cmp.Or(s.at(push), s.mirroredAt(push)).is(chosen)
	})
}

func (s Site) at(remote string) Repo {
	host, path, bySSH := SplitRemote(remote)
	if IsHostOf(s.url, host) || bySSH && IsHostOf(s.url, s.realHost(host)) {
		// A server may live below a path, which its addresses for ssh leave out.
		if below, ok := strings.CutPrefix(path, strings.TrimRight(s.url.Path, "/")+"/"); ok && !bySSH {
			path = below
		}
		return SplitRepo(path)
	}
	return Repo{}
}

func (s Site) mirroredAt(remote string) Repo {
	host, path, _ := SplitRemote(remote)
	if host != "" || !s.mirrors {
		return Repo{}
	}
	parts := strings.Split(strings.TrimRight(path, "/"), "/")
	return SplitRepo(strings.Join(parts[max(0, len(parts)-2):], "/"))
}

// IsHostOf reports whether a host is a site's, for HTTP or for ssh.
func IsHostOf(site *url.URL, host string) bool {
	name := site.Hostname()
	return slices.Contains([]string{name, site.Host, "ssh." + name, "www." + name}, strings.ToLower(host))
}

// sshHosts asks ssh, once for each alias, which host its config means by it. That connects to nothing.
func sshHosts(ctx context.Context, env []string) func(string) string {
	known := map[string]string{}
	return func(alias string) string {
		if _, asked := known[alias]; !asked {
			_, rest, _ := strings.Cut("\n"+OutputOf(ctx, env, "ssh", "-G", "--", alias), "\nhostname ")
			known[alias], _, _ = strings.Cut(rest, "\n")
		}
		return known[alias]
	}
}

// SplitRemote reads a remote as git does: a URL, scp's HOST:PATH, or a folder, which has no host.
func SplitRemote(remote string) (host, path string, bySSH bool) {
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

// SplitRepo reads OWNER/NAME, with or without ".git".
func SplitRepo(path string) Repo {
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	if !isName(owner) || !isName(name) {
		return Repo{}
	}
	return Repo{owner, name}
}

// isName reports whether forges allow a name, which is then safe in a URL's path.
func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return name != "" && name != "." && name != ".." && strings.Trim(name, allowed) == ""
}
