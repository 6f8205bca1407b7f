package config

import (
	"net/url"

	"github.com/drover-sh/drover/internal/sys/loopback"
)

// GitHub is where pull requests are.
type GitHub struct {
	// APIURL is the root of the REST API. It is empty unless the file sets it.
	APIURL string
}

func (g *GitHub) keys() table {
	return table{"api_url": apiURL(&g.APIURL, "https://github.example.com/api/v3", "GH_ENTERPRISE_TOKEN")}
}

// apiURL never shows what it refuses, which may hold a password.
func apiURL(into *string, example, tokenPlace string) value {
	return func(e entry) error {
		s, _ := e.value.(string)
		switch u, err := url.Parse(s); {
		case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
			return e.errorf("%s must be a URL, such as %q", e, example)
		case u.User != nil || u.RawQuery != "" || u.Fragment != "":
			return e.errorf("%s takes no login, query or fragment; a token goes in %s", e, tokenPlace)
		case u.Scheme == "http" && !loopback.Host(u.Hostname()):
			return e.errorf("%s would show your token to the network; use https", e)
		}
		*into = s
		return nil
	}
}
