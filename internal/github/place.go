package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/loopback"
	"github.com/drover-sh/drover/internal/text"
)

const (
	publicHost = "github.com"
	publicAPI  = "https://api.github.com"
	// enterprisePath is where an Enterprise server keeps its REST API.
	enterprisePath = "/api/v3"
)

// A Place is a repository on a GitHub server. Its JSON is a storage format.
type Place struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// APIURL is the base of the REST API, without a final slash.
	APIURL string `json:"apiUrl"`
	// WebURL is the repository's page. With ".git" it can be cloned.
	WebURL string `json:"webUrl"`
	// Remote is the index of the remote that named the repository, or -1 if the environment did.
	Remote int `json:"remote"`
}

// Locate finds the repository from the first remote that is on the server. Remotes never choose the server, since
// the token goes there: it is apiURL, or else what GITHUB_API_URL or GH_HOST says, or else github.com.
func Locate(remoteURLs []string, apiURL string, env []string) (Place, error) {
	api, err := parseAPI(cmp.Or(apiURL, getenv(env, "GITHUB_API_URL"), getenv(env, "GH_HOST"), publicAPI))
	if err != nil {
		return Place{}, err
	}
	site := siteOf(api)
	at := func(owner, name string, remote int) Place {
		return Place{owner, name, api.String(), site.JoinPath(owner, name).String(), remote}
	}
	configured := apiURL != "" || api.String() != publicAPI
	for i, remote := range remoteURLs {
		if owner, name, ok := splitRepository(pathOn(site, remote, configured)); ok {
			return at(owner, name, i), nil
		}
	}
	named := cmp.Or(getenv(env, "GH_REPO"), getenv(env, "GITHUB_REPOSITORY"))
	if named == "" {
		return Place{}, fmt.Errorf("no git remote is on %s: add one, set GH_REPO to OWNER/NAME, "+
			"or set GH_HOST to your GitHub Enterprise server", site.Host)
	}
	owner, name, ok := splitRepository(cmp.Or(pathOn(site, named, false), strings.TrimPrefix(named, site.Host+"/")))
	if !ok {
		return Place{}, fmt.Errorf("GH_REPO or GITHUB_REPOSITORY names no repository on %s: set it to OWNER/NAME", site.Host)
	}
	return at(owner, name, -1), nil
}

// parseAPI takes the address of an API, or of its server alone.
func parseAPI(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	api, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || api.Hostname() == "" || api.User != nil || api.RawQuery != "" || api.Fragment != "" {
		return nil, errors.New("the address of GitHub's API is not a plain URL: write it like https://HOST/api/v3")
	}
	if api.Scheme != "https" && (api.Scheme != "http" || !loopback.Host(api.Hostname())) {
		return nil, fmt.Errorf("the token would reach %s unencrypted: give GitHub's API an https address", text.Line(api.Host, 100))
	}
	api.Host = strings.ToLower(api.Host)
	switch {
	case isHosted(api.Host):
		api.Host, api.Path = "api."+strings.TrimPrefix(api.Host, "api."), ""
	case api.Path == "" && !strings.HasPrefix(api.Host, "api."):
		api.Path = enterprisePath
	}
	return api, nil
}

// isHosted reports whether GitHub runs a server itself, and so has its API on a subdomain.
func isHosted(host string) bool {
	return strings.TrimPrefix(host, "api.") == publicHost || strings.HasSuffix(host, ".ghe.com")
}

// siteOf returns where an API's repositories are browsed and cloned.
func siteOf(api *url.URL) *url.URL {
	site := &url.URL{Scheme: api.Scheme, Host: api.Host}
	if api.Path == "" {
		site.Host = strings.TrimPrefix(site.Host, "api.")
	}
	return site
}

// pathOn returns a remote's path on the site, or nothing if it is elsewhere. With mirrors, a folder counts too.
func pathOn(site *url.URL, remote string, mirrors bool) string {
	host, path := splitRemote(remote)
	if host == "" && mirrors {
		parts := strings.Split(strings.TrimRight(path, "/"), "/")
		return strings.Join(parts[max(0, len(parts)-2):], "/")
	}
	name := site.Hostname()
	if slices.Contains([]string{name, "ssh." + name, "www." + name}, strings.ToLower(host)) {
		return path
	}
	return ""
}

// splitRemote reads a remote as git does: a URL, scp's HOST:PATH, or a folder, which has no host.
func splitRemote(remote string) (host, path string) {
	if strings.Contains(remote, "://") {
		address, err := url.Parse(remote)
		if err != nil {
			return "", ""
		}
		return address.Hostname(), address.Path
	}
	login, path, found := strings.Cut(remote, ":")
	if !found || strings.Contains(login, "/") {
		return "", remote
	}
	return login[strings.LastIndex(login, "@")+1:], path
}

func splitRepository(path string) (owner, name string, ok bool) {
	owner, name, _ = strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	return owner, name, isName(owner) && isName(name)
}

// isName reports whether GitHub allows a name, which is then safe in a URL's path.
func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return name != "" && name != "." && name != ".." && strings.Trim(name, allowed) == ""
}

// getenv gives a variable's last value, as a process would see it.
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
